# ShuffleNetV2 has three levels, from stride 8. It starts from scratch unless given mmpretrain's weights as a file.
_base_ = "segmentor.py"
model = dict(
    backbone=dict(type="mmpretrain.ShuffleNetV2", widen_factor=1.0, out_indices=(0, 1, 3)),
    neck=dict(
        type="ASSANeck", in_channels=[116, 232, 1024], narrow_channels=[32, 64, 96], out_channels=64, aspp_channels=16
    ),
    decode_head=dict(type="ASSAHead", in_channels=[64, 64, 64], channels=32, upsample_first=False),
)
