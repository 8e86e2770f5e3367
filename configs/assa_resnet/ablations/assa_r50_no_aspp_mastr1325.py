_base_ = "../assa_r50_mastr1325.py"
model = dict(neck=dict(use_aspp=False))
