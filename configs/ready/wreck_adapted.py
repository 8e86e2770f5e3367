# For `mmseg-marine learn`: short and gentle, so that the model keeps the wrecks that it knows.
_base_ = "wreck_dinov2.py"
network_from_init = True
# A waterfall's shadows lie across it, so pictures are flipped and hardly turned.
train_pipeline = [
    dict(type="LoadImage"),
    dict(type="LoadLabel"),
    dict(type="RandomWarp", crop_size=(192, 192), scale=(0.9, 1.15), degrees=5, vertical_flip=0.5),
    dict(type="RandomTone", gain=0.25, gamma=0.25, saturation=0.0, tint=0.0),
    dict(type="PackSegInputs"),
]
for part in _base_.train_dataloader.dataset.datasets:
    part.get("dataset", part)["pipeline"] = train_pipeline
del part

optim_wrapper = dict(optimizer=dict(lr=3e-4))
param_scheduler = [
    dict(type="LinearLR", start_factor=0.1, by_epoch=False, begin=0, end=10),
    dict(type="PolyLR", power=0.9, eta_min=0.0, by_epoch=False, begin=0),
]
train_cfg = dict(max_iters=120, val_interval=120)
