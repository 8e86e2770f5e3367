from __future__ import annotations

from math import gcd

from torch import Tensor, nn

from .layers import BATCH_NORM, conv_bn_relu

SHUFFLE_GROUPS = 4
REDUCTION = 4


class GCSA(nn.Module):
    """Global channel-spatial attention, (N, C, H, W) -> (N, C, H, W). ASSA-ResNet, equations 1 to 3.

    Args:
        channels: C, a multiple of 4.
        group_width: Channels per group on the wide side of the 7×7 convolutions. None makes them dense.
    """

    def __init__(self, channels: int, group_width: int | None = None, norm_cfg: dict = BATCH_NORM) -> None:
        super().__init__()
        if channels % SHUFFLE_GROUPS:
            raise ValueError(f"GCSA needs a multiple of 4 channels, not {channels}. Set the neck's narrow_channels.")
        hidden = channels // REDUCTION
        groups = 1 if group_width is None else gcd(max(channels // group_width, 1), hidden)
        # A per-pixel MLP is a pair of 1×1 convolutions, with no permutation needed.
        self.channel_gate = nn.Sequential(nn.Conv2d(channels, hidden, 1), nn.ReLU(), nn.Conv2d(hidden, channels, 1))
        self.spatial_gate = nn.Sequential(
            conv_bn_relu(channels, hidden, 7, norm_cfg, groups=groups),
            conv_bn_relu(hidden, channels, 7, norm_cfg, groups=groups, act_cfg=None),
        )

    def forward(self, x: Tensor) -> Tensor:
        x = shuffle_channels(x * self.channel_gate(x).sigmoid())
        return x * self.spatial_gate(x).sigmoid()


def shuffle_channels(x: Tensor) -> Tensor:
    # Shuffling along the last axis keeps a channels-last tensor channels-last.
    pixels = x.permute(0, 2, 3, 1)
    groups = pixels.reshape(*pixels.shape[:3], SHUFFLE_GROUPS, -1)  # In an ONNX export, unflatten fixes the size.
    return groups.transpose(3, 4).flatten(3).permute(0, 3, 1, 2)
