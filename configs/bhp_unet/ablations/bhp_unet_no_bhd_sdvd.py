_base_ = "../bhp_unet_sdvd.py"
model = dict(backbone=dict(use_bhd=False))
