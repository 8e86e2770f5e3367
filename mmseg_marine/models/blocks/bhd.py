from __future__ import annotations

from collections.abc import Sequence

from torch import Tensor, nn

from .layers import BATCH_NORM, conv_bn_relu


class BHD(nn.Module):
    """Blended hybrid dilated convolution, (N, in, H, W) -> (N, out, H, W). BHP-UNet, equation 3.

    With L1 … Ln the outputs of n 3×3 convolutions in series, it returns L1 + (L1 + … + Ln) / n.
    """

    def __init__(
        self, in_channels: int, out_channels: int, dilations: Sequence[int] = (1, 2, 5), norm_cfg: dict = BATCH_NORM
    ) -> None:
        super().__init__()
        self.convs = nn.ModuleList(
            conv_bn_relu(out_channels if position else in_channels, out_channels, 3, norm_cfg, rate)
            for position, rate in enumerate(dilations)
        )

    def forward(self, x: Tensor) -> Tensor:
        first = total = x = self.convs[0](x)
        for conv in list(self.convs)[1:]:
            x = conv(x)
            total = total + x
        return first.add(total, alpha=1 / len(self.convs))
