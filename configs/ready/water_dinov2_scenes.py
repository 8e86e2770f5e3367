# `water` with coarser tokens and a detail path, on everyday scenes too. docs/ready-models.md compares the two.
_base_ = [
    "../_base_/models/water.py",
    "../_base_/datasets/open_water_scenes.py",
    "../_base_/schedules/adamw_20k.py",
    "../_base_/runtime.py",
]
model = dict(
    backbone=dict(token_stride=20, detail_levels=2),
    neck=dict(out_channels=32, plain_levels=1),
    decode_head=dict(in_channels=[32, 32, 32, 32], loss_decode=dict(obstacle_weight=3.0, object_weight=0.02)),
)
# Training magnifies up to 1.3 times. Working near that end of its range places the waterline better.
resize = dict(_base_.resize, scale=(640, 480))
test_pipeline = [_base_.image, resize, _base_.label, _base_.pack]
_base_.tta_pipeline[1] = resize
for part in _base_.val_dataloader.dataset.datasets + _base_.test_dataloader.dataset.datasets:
    part["pipeline"] = test_pipeline
del part

# The adapters move slowly, so that the backbone keeps what it knows about water it has not seen here.
optim_wrapper = dict(
    optimizer=dict(lr=2e-3),
    pretrained_lr_mult=1.0,
    paramwise_cfg=dict(custom_keys=dict(lora_=dict(lr_mult=0.15))),
    clip_grad=dict(max_norm=1.0),
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.04, by_epoch=False, begin=0, end=120),
    dict(type="PolyLR", power=0.9, eta_min=0.0, by_epoch=False, begin=0),
]
train_cfg = dict(max_iters=4200, val_interval=4200)
train_dataloader = dict(batch_size=6)
