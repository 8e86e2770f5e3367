# Retrains the ready model `wreck`: BHP-UNet's decoder on DINOv2.
_base_ = "wreck_bhp_unet.py"
model = dict(
    backbone=dict(
        _delete_=True,
        type="DINOv2Pyramid",
        out_channels=[32, 48, 96, 128],
        init_cfg=dict(type="Pretrained", checkpoint="hf://timm/vit_small_patch14_dinov2.lvd142m"),
    ),
    decode_head=dict(in_channels=[32, 48, 96, 128], channels=24),
)
