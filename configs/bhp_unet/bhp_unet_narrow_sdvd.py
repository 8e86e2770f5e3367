_base_ = "bhp_unet_sdvd.py"
model = dict(backbone=dict(base_channels=16), decode_head=dict(in_channels=[16, 32, 64, 128], channels=16))
