# The second stage of `water-lite`: it starts from the first, and learns from `water` and the labels.
_base_ = "water_lite_supervised.py"
default_hooks = dict(
    fine_tune=dict(type="FineTuneHook", model="work_dirs/water_lite_supervised"),
    distillation=dict(type="DistillationHook", teacher="water"),
)
optim_wrapper = dict(optimizer=dict(lr=6e-4))
randomness = dict(seed=1)
