from __future__ import annotations

from collections.abc import Sequence

import torch.nn.functional as F
from mmseg.registry import MODELS
from torch import Tensor, nn

from ..blocks import BHD
from ..blocks.layers import BATCH_NORM, double_conv
from ..weights import StrictLoading


@MODELS.register_module()
class BHDEncoder(StrictLoading):
    """BHP-UNet's encoder: BHD stages with average pooling between them. It returns every stage.

    Args:
        base_channels: Width of the first stage. Each later stage doubles it and halves the size.
        use_bhd: False gives UNet's two plain convolutions per stage.
    """

    def __init__(
        self,
        in_channels: int = 3,
        base_channels: int = 64,
        num_stages: int = 4,
        dilations: Sequence[int] = (1, 2, 5),
        use_bhd: bool = True,
        norm_cfg: dict = BATCH_NORM,
        init_cfg: dict | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.strides = [2**stage for stage in range(num_stages)]
        self.out_channels = [base_channels * stride for stride in self.strides]
        self.stages = nn.ModuleList(
            BHD(before, after, dilations, norm_cfg) if use_bhd else double_conv(before, after, norm_cfg)
            for before, after in zip([in_channels, *self.out_channels], self.out_channels)
        )

    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        levels: list[Tensor] = []
        for stage in self.stages:
            x = stage(F.avg_pool2d(x, 2, ceil_mode=True) if levels else x)
            levels.append(x)
        return tuple(levels)
