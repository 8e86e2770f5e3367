# Teaches `water-lite` everyday scenes too. `--data DIR` also expects DIR/boat_photos, which need no labels.
_base_ = [
    "../_base_/models/water_lite.py",
    "../_base_/datasets/open_water_scenes.py",
    "../_base_/schedules/adamw_20k.py",
    "../_base_/runtime.py",
]
resize = dict(_base_.resize, scale=(384, 288))
warp = dict(_base_.warp, crop_size=(192, 320), scale=(0.8, 1.4))
train_pipeline = [_base_.image, _base_.label, resize, dict(type="DarkIsNotSky"), warp, *_base_.effects, _base_.pack]
test_pipeline = [_base_.image, resize, _base_.label, _base_.pack]
_base_.tta_pipeline[1] = resize
for part in _base_.train_dataloader.dataset.datasets:
    part.dataset.pipeline = train_pipeline
for part in _base_.val_dataloader.dataset.datasets + _base_.test_dataloader.dataset.datasets:
    part["pipeline"] = test_pipeline
boat_photos = dict(type="ModelLabelledDataset", data_root="data/boat_photos", teacher="water", pipeline=train_pipeline)
_base_.train_dataloader.dataset.datasets.append(dict(type="RepeatDataset", times=3, dataset=boat_photos))
_base_.train_dataloader.dataset.datasets[1].times = 6
_base_.train_dataloader.dataset.datasets[2].times = 1
del part, boat_photos

model = dict(
    neck=dict(out_channels=32, plain_levels=1),
    decode_head=dict(in_channels=[32, 32, 32, 32], loss_decode=dict(obstacle_weight=4.0, object_weight=0.02)),
)
optim_wrapper = dict(optimizer=dict(lr=1.5e-3, weight_decay=0.05), pretrained_lr_mult=0.3, clip_grad=dict(max_norm=2.0))
param_scheduler = [
    dict(type="LinearLR", start_factor=0.04, by_epoch=False, begin=0, end=200),
    dict(type="PolyLR", power=0.9, eta_min=0.0, by_epoch=False, begin=0),
]
train_cfg = dict(max_iters=10000, val_interval=10000)
