_base_ = [
    "../_base_/models/assa_r50.py",
    "../_base_/datasets/lars.py",
    "../_base_/schedules/adamw_20k.py",
    "../_base_/runtime.py",
]
