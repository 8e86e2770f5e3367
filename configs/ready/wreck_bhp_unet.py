# The candidate for the ready model `wreck` that starts from scratch.
_base_ = [
    "../_base_/models/bhp_unet.py",
    "../_base_/datasets/generated_wrecks.py",
    "../_base_/schedules/adamw_20k.py",
    "../_base_/runtime.py",
]
model = dict(
    backbone=dict(base_channels=16),
    decode_head=dict(
        in_channels=[16, 32, 64, 128],
        channels=16,
        loss_decode=[dict(type="PixelCrossEntropyLoss"), dict(type="ClassDiceLoss")],
    ),
    # In windows much larger than its training crops, a transformer overlooks small wrecks.
    test_cfg=dict(mode="slide", crop_size=(256, 256), stride=(208, 208)),
)
optim_wrapper = dict(
    optimizer=dict(lr=2e-3),
    pretrained_lr_mult=1.0,
    paramwise_cfg=dict(custom_keys=dict(lora_=dict(lr_mult=0.25))),
    clip_grad=dict(max_norm=1.0),
)
