from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from torch import Tensor, nn

from .layers import BATCH_NORM, conv_bn_relu

_STEM_CHANNELS = 16


class DetailPath(nn.Sequential):
    """Strided 3×3 convolutions on the whole image, for the edges and small things that a coarse backbone loses.

    It returns a level for each of `channels`, at strides 4, 8 and so on.
    """

    def __init__(self, channels: Sequence[int]) -> None:
        widths = [3, _STEM_CHANNELS, *channels]
        super().__init__(*(conv_bn_relu(a, b, 3, BATCH_NORM, stride=2) for a, b in pairwise(widths)))

    def forward(self, x: Tensor) -> list[Tensor]:
        levels = []
        for layer in self:
            x = layer(x)
            levels.append(x)
        return levels[1:]
