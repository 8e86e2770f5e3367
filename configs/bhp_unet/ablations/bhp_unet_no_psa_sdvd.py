_base_ = "../bhp_unet_sdvd.py"
model = dict(decode_head=dict(use_psa=False))
