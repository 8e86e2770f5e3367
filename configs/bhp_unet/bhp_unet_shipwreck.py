_base_ = [
    "../_base_/models/bhp_unet.py",
    "../_base_/datasets/shipwreck.py",
    "../_base_/schedules/adam_75k.py",
    "../_base_/runtime.py",
]
