# The head's 3×3 convolution and classifier on MobileNetV3's top level.
_base_ = "../assa_mobilenetv3_usvinland.py"
model = dict(backbone=dict(out_indices=(16,)), neck=None, decode_head=dict(in_channels=[960]))
