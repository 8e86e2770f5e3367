# The top level alone, through GCSA and ASPP.
_base_ = "../assa_mobilenetv3_usvinland.py"
model = dict(
    backbone=dict(out_indices=(16,)),
    neck=dict(in_channels=[960], narrow_channels=[96]),
    decode_head=dict(in_channels=[64]),
)
