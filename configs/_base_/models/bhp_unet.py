# The paper gives no widths. These are UNet's.
_base_ = "segmentor.py"
model = dict(
    backbone=dict(type="BHDEncoder", base_channels=64, dilations=(1, 2, 5)),
    decode_head=dict(type="PSAUNetHead", in_channels=[64, 128, 256, 512], channels=64, num_classes=2),
)
