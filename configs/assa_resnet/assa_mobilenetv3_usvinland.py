_base_ = [
    "../_base_/models/assa_mobilenetv3.py",
    "../_base_/datasets/usvinland_small.py",
    "../_base_/schedules/adamw_20k.py",
    "../_base_/runtime.py",
]
model = dict(decode_head=dict(num_classes=2))
optim_wrapper = dict(pretrained_lr_mult=0.5)
