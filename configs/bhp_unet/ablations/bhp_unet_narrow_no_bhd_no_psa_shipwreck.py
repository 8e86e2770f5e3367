_base_ = "../bhp_unet_narrow_shipwreck.py"
model = dict(backbone=dict(use_bhd=False), decode_head=dict(use_psa=False))
