# The top level alone, through GCSA and ASPP.
_base_ = "../assa_r50_beihai.py"
model = dict(backbone=dict(out_indices=(3,)), neck=dict(in_channels=[2048]), decode_head=dict(in_channels=[512]))
