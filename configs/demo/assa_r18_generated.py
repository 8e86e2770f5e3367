# A quarter-width ResNet-18 from scratch, which learns generated scenes in under a minute.
_base_ = [
    "../_base_/models/assa_r18.py",
    "../_base_/datasets/generated.py",
    "../_base_/schedules/adamw_20k.py",
    "../_base_/runtime.py",
]
model = dict(
    backbone=dict(stem_channels=16, base_channels=16, init_cfg=None),
    neck=dict(in_channels=[16, 32, 64, 128], narrow_channels=[16, 32, 32, 32], out_channels=32, aspp_channels=8),
    decode_head=dict(in_channels=[32, 32, 32, 32], channels=16),
)
optim_wrapper = dict(optimizer=dict(lr=4e-3))
