_base_ = [
    "../_base_/models/deeplabv3_r18.py",
    "../_base_/datasets/usvinland_small.py",
    "../_base_/schedules/adamw_20k.py",
    "../_base_/runtime.py",
]
model = dict(decode_head=dict(num_classes=2), auxiliary_head=dict(num_classes=2))
