_base_ = [
    "../_base_/models/bhp_unet.py",
    "../_base_/datasets/sdvd.py",
    "../_base_/schedules/adamw_20k.py",
    "../_base_/runtime.py",
]
model = dict(decode_head=dict(loss_decode=[dict(type="PixelCrossEntropyLoss"), dict(type="ClassDiceLoss")]))
