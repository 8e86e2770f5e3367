# The widths of MMSeg's own r18-d8 configs, on the same ImageNet weights as `assa_r18`.
_base_ = "dilated_r50.py"
model = dict(
    backbone=dict(depth=18, init_cfg=dict(checkpoint="hf://timm/resnet18.tv_in1k")),
    decode_head=dict(in_channels=512, channels=128),
    auxiliary_head=dict(in_channels=256, channels=64),
)
