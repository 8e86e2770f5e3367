# For `mmseg-marine distill`, and for `train --init water-lite`: short and gentle, so that it keeps what it knows.
_base_ = "water_lite_supervised.py"
optim_wrapper = dict(optimizer=dict(lr=2e-4))
param_scheduler = [
    dict(type="LinearLR", start_factor=0.04, by_epoch=False, begin=0, end=25),
    dict(type="PolyLR", power=0.9, eta_min=0.0, by_epoch=False, begin=0),
]
train_cfg = dict(max_iters=500, val_interval=100)
default_hooks = dict(checkpoint=dict(interval=50))
