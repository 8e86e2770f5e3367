_base_ = "segmentor.py"
model = dict(
    backbone=dict(
        type="DINOv2Pyramid",
        out_channels=[32, 48, 96, 128],
        token_stride=20,
        detail_levels=2,
        init_cfg=dict(type="Pretrained", checkpoint="hf://timm/vit_small_patch14_dinov2.lvd142m"),
    ),
    neck=dict(type="ASSANeck", in_channels=[32, 48, 96, 128], out_channels=32, aspp_channels=16, plain_levels=1),
    decode_head=dict(
        type="ASSAHead",
        in_channels=[32, 32, 32, 32],
        channels=16,
        upsample_first=False,
        dropout_ratio=0.0,
        loss_decode=dict(type="PartialLabelLoss", obstacle_weight=3.0, object_weight=0.02),
    ),
)
