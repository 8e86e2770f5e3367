# The backbone and auxiliary head of MMSeg's own r50-d8 configs, on the same ImageNet weights as ASSA-ResNet.
_base_ = "segmentor.py"
model = dict(
    backbone=dict(
        type="ResNet",
        depth=50,
        dilations=(1, 1, 2, 4),
        strides=(1, 2, 1, 1),
        contract_dilation=True,
        init_cfg=dict(type="Pretrained", checkpoint="hf://timm/resnet50.tv_in1k"),
    ),
    decode_head=dict(in_channels=2048, in_index=3, channels=512),
    auxiliary_head=dict(
        type="FCNHead",
        in_channels=1024,
        in_index=2,
        channels=256,
        num_convs=1,
        concat_input=False,
        num_classes=3,
        norm_cfg=dict(type="BN"),
        loss_decode=dict(type="PixelCrossEntropyLoss", loss_weight=0.4),
    ),
)
