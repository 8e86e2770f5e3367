_base_ = "assa_mobilenetv3.py"
model = dict(
    decode_head=dict(channels=16, dropout_ratio=0.0, loss_decode=dict(type="PartialLabelLoss", obstacle_weight=6.0))
)
