"""The small operations that every block uses."""

from __future__ import annotations

from typing import Any

import torch
import torch.nn.functional as F
from mmcv.cnn import ConvModule
from torch import Tensor, nn

BATCH_NORM = dict(type="BN")


def conv_bn_relu(
    in_channels: int, out_channels: int, kernel: int, norm_cfg: dict | None, dilation: int = 1, **options: Any
) -> nn.Module:
    """A convolution that keeps the size of its input."""
    padding = dilation * (kernel // 2)
    return ConvModule(
        in_channels, out_channels, kernel, padding=padding, dilation=dilation, norm_cfg=norm_cfg, **options
    )


def double_conv(in_channels: int, out_channels: int, norm_cfg: dict) -> nn.Module:
    """A plain UNet stage."""
    return nn.Sequential(
        conv_bn_relu(in_channels, out_channels, 3, norm_cfg), conv_bn_relu(out_channels, out_channels, 3, norm_cfg)
    )


def resize_like(x: Tensor, target: Tensor, align_corners: bool = False) -> Tensor:
    if x is target or (not torch.jit.is_tracing() and x.shape[2:] == target.shape[2:]):
        return x
    return F.interpolate(x, size=target.shape[2:], mode="bilinear", align_corners=align_corners)
