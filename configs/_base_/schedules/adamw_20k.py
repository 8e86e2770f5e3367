# The ASSA-ResNet paper gives no recipe. Its curves level off by 10,000 iterations.
optim_wrapper = dict(
    type="OptimWrapper",
    constructor="MarineOptimConstructor",
    optimizer=dict(type="AdamW", lr=1e-3, weight_decay=0.01),
    pretrained_lr_mult=0.15,
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.04, by_epoch=False, begin=0, end=1000),
    # With no end, the decay follows max_iters.
    dict(type="PolyLR", power=0.9, eta_min=0.0, by_epoch=False, begin=0),
]
train_cfg = dict(type="ResumableTrainLoop", max_iters=20000, val_interval=2000)
