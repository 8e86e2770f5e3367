_base_ = [
    "../_base_/models/unet.py",
    "../_base_/datasets/beihai.py",
    "../_base_/schedules/adamw_20k.py",
    "../_base_/runtime.py",
]
