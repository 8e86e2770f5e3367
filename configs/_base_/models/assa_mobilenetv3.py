# BN takes timm's epsilon, with which the weights were trained.
_base_ = "segmentor.py"
model = dict(
    backbone=dict(
        type="mmpretrain.MobileNetV3",
        arch="large",
        out_indices=(3, 6, 12, 16),
        norm_cfg=dict(type="BN", eps=1e-5),
        init_cfg=dict(type="Pretrained", checkpoint="hf://timm/mobilenetv3_large_100.ra_in1k"),
    ),
    neck=dict(
        type="ASSANeck",
        in_channels=[24, 40, 112, 960],
        narrow_channels=[16, 32, 64, 96],
        out_channels=64,
        aspp_channels=16,
    ),
    decode_head=dict(type="ASSAHead", in_channels=[64, 64, 64, 64], channels=32, upsample_first=False),
)
