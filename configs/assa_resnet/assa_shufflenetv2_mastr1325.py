_base_ = [
    "../_base_/models/assa_shufflenetv2.py",
    "../_base_/datasets/mastr1325.py",
    "../_base_/schedules/adamw_20k.py",
    "../_base_/runtime.py",
]
