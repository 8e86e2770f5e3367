# Retrains the ready model `water-lite`, from the labels and from a `--teacher`, at best a run of `water_teacher`.
# `--data DIR` also expects DIR/boat_photos, which need no labels.
_base_ = [
    "../_base_/models/water_lite.py",
    "../_base_/datasets/open_water_small.py",
    "../_base_/schedules/adamw_20k.py",
    "../_base_/runtime.py",
]
parts = _base_.train_dataloader.dataset.datasets
pipeline = [dict(step, crop_size=(224, 352)) if "crop_size" in step else step for step in _base_.train_pipeline]
parts.append(
    dict(
        type="RepeatDataset",
        times=3,
        dataset=dict(type="ModelLabelledDataset", data_root="data/boat_photos", teacher="water"),
    )
)
for part in parts:
    part["dataset"]["pipeline"] = pipeline
del parts, part, pipeline

default_hooks = dict(distillation=dict(type="DistillationHook", teacher="water"))
optim_wrapper = dict(optimizer=dict(lr=2.5e-3, weight_decay=0.05), pretrained_lr_mult=0.3, clip_grad=dict(max_norm=2.0))
param_scheduler = [
    dict(type="LinearLR", start_factor=0.04, by_epoch=False, begin=0, end=200),
    dict(type="PolyLR", power=0.9, eta_min=0.0, by_epoch=False, begin=0),
]
train_cfg = dict(max_iters=7000, val_interval=7000)
train_dataloader = dict(batch_size=32)
