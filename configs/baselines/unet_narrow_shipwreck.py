_base_ = [
    "../_base_/models/unet_narrow.py",
    "../_base_/datasets/shipwreck.py",
    "../_base_/schedules/adam_75k.py",
    "../_base_/runtime.py",
]
model = dict(decode_head=dict(num_classes=2), auxiliary_head=dict(num_classes=2))
