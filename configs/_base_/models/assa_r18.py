# Light variants narrow each level before GCSA, and convolve before upsampling.
_base_ = "segmentor.py"
model = dict(
    backbone=dict(type="ResNet", depth=18, init_cfg=dict(type="Pretrained", checkpoint="hf://timm/resnet18.tv_in1k")),
    neck=dict(
        type="ASSANeck",
        in_channels=[64, 128, 256, 512],
        narrow_channels=[32, 64, 96, 128],
        out_channels=64,
        aspp_channels=16,
    ),
    decode_head=dict(type="ASSAHead", in_channels=[64, 64, 64, 64], channels=32, upsample_first=False),
)
