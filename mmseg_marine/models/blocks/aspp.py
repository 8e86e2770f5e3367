from __future__ import annotations

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .layers import BATCH_NORM, conv_bn_relu


class ASPP(nn.Module):
    """Atrous spatial pyramid pooling, (N, C, H, W) -> (N, out_channels, H, W). ASSA-ResNet, section 2.2.

    The output concatenates a 1×1 branch, a 3×3 branch for each dilation, and a pooled branch.
    """

    def __init__(
        self,
        in_channels: int,
        branch_channels: int,
        dilations: Sequence[int] = (6, 12, 18),
        norm_cfg: dict = BATCH_NORM,
    ) -> None:
        super().__init__()
        self.out_channels = branch_channels * (len(dilations) + 2)
        self.branches = nn.ModuleList([conv_bn_relu(in_channels, branch_channels, 1, norm_cfg)])
        self.branches.extend(conv_bn_relu(in_channels, branch_channels, 3, norm_cfg, rate) for rate in dilations)
        # On a small training crop, a dilated kernel's outer taps only ever see padding. Left random, they would
        # add noise on a larger test image.
        with torch.no_grad():
            for branch in list(self.branches)[1:]:
                branch.get_parameter("conv.weight").mul_(F.pad(torch.ones(1, 1), (1, 1, 1, 1)))
        # No normalisation here: a batch of one has a single value per channel.
        self.pooled = conv_bn_relu(in_channels, branch_channels, 1, norm_cfg=None)

    def forward(self, x: Tensor) -> Tensor:
        local = [branch(x) for branch in self.branches]
        context = self.pooled(x.mean((2, 3), keepdim=True)).expand_as(local[0])
        context = context.contiguous(memory_format=torch.channels_last)  # Or the concatenation leaves that format.
        return torch.cat([*local, context], dim=1)
