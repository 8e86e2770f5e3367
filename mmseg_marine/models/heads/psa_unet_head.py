from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from mmseg.registry import MODELS
from torch import Tensor, nn

from ..blocks import PSA
from ..blocks.layers import double_conv
from .base import PyramidHead

_RARE_CLASS_LOGIT = -3.0


@MODELS.register_module()
class PSAUNetHead(PyramidHead):
    """BHP-UNet's decoder: up-convolution, concatenation with the skip after PSA, and two convolutions.

    Args:
        in_channels: Width of each encoder level, finest first. Each level is half the size of the one before.
        channels: Width of the finest decoder stage. Each coarser stage doubles it.
        use_psa: False concatenates the skips as they are.
    """

    def __init__(self, in_channels: Sequence[int], channels: int, use_psa: bool = True, **options: Any) -> None:
        super().__init__(in_channels, channels, **{"dropout_ratio": 0.0, **options})
        *skips, deepest = in_channels
        widths = [channels * 2**stage for stage in range(len(skips))]
        self.up = nn.ModuleList(
            nn.ConvTranspose2d(coarser, width, 2, stride=2) for coarser, width in zip([*widths[1:], deepest], widths)
        )
        self.attend = nn.ModuleList(PSA(skip) if use_psa else nn.Identity() for skip in skips)
        self.fuse = nn.ModuleList(double_conv(skip + width, width, self.norm_cfg) for skip, width in zip(skips, widths))

    def init_weights(self) -> None:
        super().init_weights()
        # From an even start, rare targets turn every feature of a narrow head into a seabed detector.
        # A target's probability then stops at one half, and none is ever marked.
        nn.init.constant_(self.conv_seg.bias[1:], _RARE_CLASS_LOGIT)

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        *skips, x = self._transform_inputs(inputs)
        for stage, skip in reversed(list(enumerate(skips))):
            # Halving rounds odd sizes up, so doubling can overshoot by a pixel.
            x = self.up[stage](x)[:, :, : skip.shape[2], : skip.shape[3]]
            x = self.fuse[stage](torch.cat([self.attend[stage](skip), x], dim=1))
        return self.cls_seg(x)
