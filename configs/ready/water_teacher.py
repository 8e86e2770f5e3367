# The teacher of both water models, which is too slow to ship: DINOv2-B, with a token for each 12 pixels.
_base_ = "water_dinov2.py"
model = dict(
    backbone=dict(
        arch="base",
        out_channels=[64, 96, 128, 192],
        token_stride=12,
        init_cfg=dict(checkpoint="hf://timm/vit_base_patch14_dinov2.lvd142m"),
    ),
    neck=dict(in_channels=[64, 96, 128, 192], out_channels=64, aspp_channels=32),
    decode_head=dict(in_channels=[64, 64, 64, 64], channels=32),
)
# It must be right at the scales of both students.
pipeline = [dict(step, scale=(0.6, 1.5)) if "crop_size" in step else step for step in _base_.train_pipeline]
for part in _base_.train_dataloader.dataset.datasets:
    part["dataset"]["pipeline"] = pipeline
del part, pipeline

train_cfg = dict(max_iters=1400, val_interval=1400)
train_dataloader = dict(batch_size=32)
