# The grouped reading of ASSA-ResNet, with widths that match its Table 3. See docs/models.md.
_base_ = "segmentor.py"
model = dict(
    backbone=dict(type="ResNet", depth=50, init_cfg=dict(type="Pretrained", checkpoint="hf://timm/resnet50.tv_in1k")),
    neck=dict(
        type="ASSANeck", in_channels=[256, 512, 1024, 2048], out_channels=512, gcsa_group_width=8, aspp_channels=44
    ),
    decode_head=dict(type="ASSAHead", in_channels=[512, 512, 512, 512], channels=144),
)
