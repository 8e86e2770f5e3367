_base_ = "../assa_r50_usvinland.py"
model = dict(neck=dict(use_aspp=False))
