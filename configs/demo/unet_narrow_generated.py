# MMSeg's own UNet, an eighth as wide.
_base_ = [
    "../_base_/models/unet.py",
    "../_base_/datasets/generated.py",
    "../_base_/schedules/adamw_20k.py",
    "../_base_/runtime.py",
]
model = dict(
    backbone=dict(base_channels=8),
    decode_head=dict(in_channels=8, channels=8),
    auxiliary_head=dict(in_channels=16, channels=8),
)
optim_wrapper = dict(optimizer=dict(lr=4e-3))
