# For the light variants: whole frames at 384×192.
_base_ = "usvinland.py"
resize = dict(_base_.resize, scale=(384, 192))
train_pipeline = [
    *_base_.train_pipeline[:2],
    resize,
    dict(_base_.train_pipeline[3], crop_size=(192, 384)),
    *_base_.train_pipeline[4:],
]
test_pipeline = [_base_.test_pipeline[0], resize, *_base_.test_pipeline[2:]]
tta_pipeline = [*test_pipeline[:2], _base_.tta_pipeline[2]]
train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
val_dataloader = test_dataloader = dict(dataset=dict(pipeline=test_pipeline))
