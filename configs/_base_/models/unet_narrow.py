# MMSeg's own UNet at a quarter of its width, as the narrow BHP-UNet is.
_base_ = "unet.py"
model = dict(
    backbone=dict(base_channels=16),
    decode_head=dict(in_channels=16, channels=16),
    auxiliary_head=dict(in_channels=32, channels=16),
)
