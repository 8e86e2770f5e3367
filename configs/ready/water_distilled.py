# Retrains the ready model `water`, from the labels and from a `--teacher`, at best a run of `water_teacher`.
# `--data DIR` also expects DIR/boat_photos, which need no labels.
_base_ = "water_dinov2.py"
parts = _base_.train_dataloader.dataset.datasets
pipeline = [dict(step, crop_size=(288, 448)) if "crop_size" in step else step for step in _base_.train_pipeline]
parts.append(
    dict(
        type="RepeatDataset",
        times=4,
        dataset=dict(type="ModelLabelledDataset", data_root="data/boat_photos", teacher="water"),
    )
)
for part in parts:
    part["dataset"]["pipeline"] = pipeline
del parts, part, pipeline

default_hooks = dict(distillation=dict(type="DistillationHook", teacher="water"))
train_cfg = dict(max_iters=4000, val_interval=4000)
train_dataloader = dict(batch_size=32)
