from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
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
        self.row_taps: nn.ModuleList | None = None

    @torch.no_grad()
    def prepare_for_prediction(self) -> None:
        """Upsampling rows is linear, so each row of a 3×3 kernel can be applied before it, on fewer pixels."""
        if self.upsample_first:
            self.row_taps = nn.ModuleList()
            for kernel in (refine.get_parameter("conv.weight") for refine in list(self.refine)[1:]):
                taps = nn.Conv2d(kernel.shape[1], 3 * len(kernel), (1, 3), padding=(0, 1), bias=False)
                taps.weight.copy_(torch.cat(kernel.split(1, dim=2)))
                self.row_taps.append(taps)

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        levels = self._transform_inputs(inputs)
        finest = levels[0]
        if self.row_taps is not None:
            coarse = [
                self._refined_early(x, finest, *pair) for x, *pair in zip(levels[1:], self.row_taps, self.refine[1:])
            ]
            return self.cls_seg(torch.cat([self.refine[0](finest), *coarse], dim=1))
        if self.upsample_first:
            levels = [resize_like(x, finest, self.align_corners) for x in levels]
        refined = [resize_like(conv(x), finest, self.align_corners) for conv, x in zip(self.refine, levels)]
        return self.cls_seg(torch.cat(refined, dim=1))

    def _refined_early(self, x: Tensor, finest: Tensor, taps: nn.Module, refine: Any) -> Tensor:
        wide = F.interpolate(x, (x.shape[2], finest.shape[3]), mode="bilinear", align_corners=self.align_corners)
        above, level, below = (resize_like(part, finest, self.align_corners) for part in taps(wide).chunk(3, dim=1))
        x = F.pad(above, (0, 0, 1, -1)) + level + F.pad(below, (0, 0, -1, 1))
        return refine.activate(refine.norm(x) if refine.with_norm else x + refine.conv.bias[:, None, None])
