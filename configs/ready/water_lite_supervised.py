# The first stage of `water-lite`: labels alone.
_base_ = [
    "../_base_/models/assa_mobilenetv3.py",
    "../_base_/datasets/open_water.py",
    "../_base_/schedules/adamw_20k.py",
    "../_base_/runtime.py",
]
model = dict(decode_head=dict(channels=16, dropout_ratio=0.0, loss_decode=dict(type="PartialLabelLoss")))
optim_wrapper = dict(pretrained_lr_mult=0.4)
