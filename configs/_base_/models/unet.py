# MMSeg's own five-stage UNet with its FCN heads.
_base_ = "segmentor.py"
model = dict(
    backbone=dict(type="UNet", base_channels=64, num_stages=5),
    decode_head=dict(type="FCNHead", in_channels=64, in_index=4, channels=64, num_convs=1, concat_input=False),
    auxiliary_head=dict(
        type="FCNHead",
        in_channels=128,
        in_index=3,
        channels=64,
        num_convs=1,
        concat_input=False,
        num_classes=3,
        norm_cfg=dict(type="BN"),
        loss_decode=dict(type="PixelCrossEntropyLoss", loss_weight=0.4),
    ),
)
