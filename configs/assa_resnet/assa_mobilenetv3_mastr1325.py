_base_ = [
    "../_base_/models/assa_mobilenetv3.py",
    "../_base_/datasets/mastr1325.py",
    "../_base_/schedules/adamw_20k.py",
    "../_base_/runtime.py",
]
optim_wrapper = dict(pretrained_lr_mult=0.5)
