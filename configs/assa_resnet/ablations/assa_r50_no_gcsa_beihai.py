_base_ = "../assa_r50_beihai.py"
model = dict(neck=dict(use_gcsa=False))
