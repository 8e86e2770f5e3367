_base_ = "../assa_mobilenetv3_usvinland.py"
model = dict(neck=dict(use_gcsa=False))
