_base_ = "../bhp_unet_narrow_shipwreck.py"
model = dict(decode_head=dict(use_psa=False))
