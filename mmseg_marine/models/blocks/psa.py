from __future__ import annotations

from math import gcd

import torch
from torch import Tensor, nn

KERNELS = (3, 5, 7, 9)


class PSA(nn.Module):
    """Pyramid split attention, (N, C, H, W) -> (N, C, H, W). BHP-UNet, equations 4 to 14.

    Args:
        channels: C, a multiple of 4.
        reduction: r of the squeeze-excitation, which the four parts share.
    """

    def __init__(self, channels: int, reduction: int = 16) -> None:
        super().__init__()
        if channels % len(KERNELS):
            raise ValueError(f"PSA splits its input in four, so it needs a multiple of 4 channels, not {channels}.")
        part = channels // len(KERNELS)
        self.convs = nn.ModuleList(
            nn.Conv2d(part, part, kernel, padding=kernel // 2, groups=gcd(2 ** (kernel // 2), part), bias=False)
            for kernel in KERNELS
        )
        squeezed = max(part // reduction, 1)
        self.excite = nn.Sequential(nn.Linear(part, squeezed), nn.ReLU(), nn.Linear(squeezed, part), nn.Sigmoid())

    def forward(self, x: Tensor) -> Tensor:
        features = torch.cat([conv(part) for conv, part in zip(self.convs, x.chunk(len(KERNELS), dim=1))], dim=1)
        squeezed = features.mean((2, 3)).reshape(x.shape[0], len(KERNELS), -1)
        attention = self.excite(squeezed).softmax(dim=1)
        return features * attention.flatten(1)[:, :, None, None].to(features.dtype)
