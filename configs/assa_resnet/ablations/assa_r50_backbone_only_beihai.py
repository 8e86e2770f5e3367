# The head's 3×3 convolution and classifier on ResNet-50's top level.
_base_ = "../assa_r50_beihai.py"
model = dict(backbone=dict(out_indices=(3,)), neck=None, decode_head=dict(in_channels=[2048]))
