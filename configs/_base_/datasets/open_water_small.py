# The same data at 384×288, for embedded computers.
_base_ = "open_water.py"
resize = dict(_base_.resize, scale=(384, 288))
warp = dict(_base_.train_pipeline[4], crop_size=(192, 320), scale=(0.8, 1.4), degrees=12)
train_pipeline = [*_base_.train_pipeline[:2], resize, _base_.train_pipeline[3], warp, *_base_.train_pipeline[5:]]
test_pipeline = [_base_.test_pipeline[0], resize, *_base_.test_pipeline[2:]]

_base_.train_dataloader.dataset.datasets[0].pipeline = train_pipeline
_base_.train_dataloader.dataset.datasets[1].dataset.pipeline = train_pipeline
for part in _base_.val_dataloader.dataset.datasets + _base_.test_dataloader.dataset.datasets:
    part.pipeline = test_pipeline
del part, warp
