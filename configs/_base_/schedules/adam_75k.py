# BHP-UNet, section 3.1: 1,000 epochs of 75 steps, 5 of them warm-up. The paper does not place its decay steps.
optim_wrapper = dict(type="OptimWrapper", constructor="MarineOptimConstructor", optimizer=dict(type="Adam", lr=1e-4))
param_scheduler = [
    dict(type="LinearLR", start_factor=0.01, by_epoch=False, begin=0, end=375),
    dict(type="MultiStepLR", milestones=[45000, 67500], gamma=0.1, by_epoch=False, begin=0),
]
train_cfg = dict(type="ResumableTrainLoop", max_iters=75000, val_interval=3750)
