# Retrains the ready model `water-lite`, from the labels and from `water`.
# `--data DIR` also expects DIR/boat_photos, which need no labels.
_base_ = [
    "../_base_/models/water_lite.py",
    "../_base_/datasets/open_water_small.py",
    "../_base_/schedules/adamw_20k.py",
    "../_base_/runtime.py",
]
boat_photos = dict(
    type="ModelLabelledDataset", data_root="data/boat_photos", teacher="water", pipeline=_base_.train_pipeline
)
_base_.train_dataloader.dataset.datasets.append(dict(type="RepeatDataset", times=3, dataset=boat_photos))
del boat_photos

optim_wrapper = dict(optimizer=dict(lr=1.5e-3, weight_decay=0.05), pretrained_lr_mult=0.3, clip_grad=dict(max_norm=2.0))
param_scheduler = [
    dict(type="LinearLR", start_factor=0.04, by_epoch=False, begin=0, end=200),
    dict(type="PolyLR", power=0.9, eta_min=0.0, by_epoch=False, begin=0),
]
train_cfg = dict(max_iters=10000, val_interval=10000)
