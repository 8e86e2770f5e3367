# Retrains the ready model `water`.
_base_ = [
    "../_base_/models/water.py",
    "../_base_/datasets/open_water.py",
    "../_base_/schedules/adamw_20k.py",
    "../_base_/runtime.py",
]
network_from_init = True
# Training magnifies up to 1.5 times. Working at 1.25 places the waterline better.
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
