_base_ = [
    "../_base_/models/fcn_r50.py",
    "../_base_/datasets/sdvd.py",
    "../_base_/schedules/adamw_20k.py",
    "../_base_/runtime.py",
]
model = dict(
    decode_head=dict(num_classes=2, loss_decode=[dict(type="PixelCrossEntropyLoss"), dict(type="ClassDiceLoss")]),
    auxiliary_head=dict(num_classes=2),
)
