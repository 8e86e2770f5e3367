_base_ = [
    "../_base_/models/fcn_r50.py",
    "../_base_/datasets/beihai.py",
    "../_base_/schedules/adamw_20k.py",
    "../_base_/runtime.py",
]
