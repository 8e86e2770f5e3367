_base_ = "assa_mobilenetv3.py"
model = dict(
    neck=dict(out_channels=32, plain_levels=1),
    decode_head=dict(
        in_channels=[32, 32, 32, 32],
        channels=16,
        dropout_ratio=0.0,
        loss_decode=dict(type="PartialLabelLoss", obstacle_weight=4.0, object_weight=0.02),
    ),
)
