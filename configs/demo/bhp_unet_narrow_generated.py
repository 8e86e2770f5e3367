_base_ = [
    "../_base_/models/bhp_unet.py",
    "../_base_/datasets/generated.py",
    "../_base_/schedules/adamw_20k.py",
    "../_base_/runtime.py",
]
model = dict(
    backbone=dict(base_channels=8),
    decode_head=dict(
        in_channels=[8, 16, 32, 64],
        channels=8,
        loss_decode=[dict(type="PixelCrossEntropyLoss"), dict(type="ClassDiceLoss")],
    ),
)
optim_wrapper = dict(optimizer=dict(lr=8e-3))
