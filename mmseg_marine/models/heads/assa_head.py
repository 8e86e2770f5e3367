from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from mmseg.registry import MODELS
from torch import Tensor, nn

from ..blocks.layers import conv_bn_relu, resize_like
from .base import PyramidHead


@MODELS.register_module()
class ASSAHead(PyramidHead):
    """Upsamples each level to the finest, refines it by a 3×3 convolution, concatenates and classifies.

    Args:
        channels: Width of each refined level.
        upsample_first: The paper's order. False convolves each level at its own size, which is much cheaper.
    """

    def __init__(self, in_channels: Sequence[int], channels: int, upsample_first: bool = True, **options: Any) -> None:
        super().__init__(in_channels, channels * len(in_channels), **options)
        self.upsample_first = upsample_first
        self.refine = nn.ModuleList(conv_bn_relu(width, channels, 3, self.norm_cfg) for width in in_channels)

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        levels = self._transform_inputs(inputs)
        finest = levels[0]
        if self.upsample_first:
            levels = [resize_like(x, finest, self.align_corners) for x in levels]
        refined = [resize_like(conv(x), finest, self.align_corners) for conv, x in zip(self.refine, levels)]
        return self.cls_seg(torch.cat(refined, dim=1))
