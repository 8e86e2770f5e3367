from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mmseg.models.decode_heads.decode_head import BaseDecodeHead

from ..blocks.layers import BATCH_NORM
from ..weights import StrictLoading


class PyramidHead(StrictLoading, BaseDecodeHead):
    """A head that reads several levels, finest first, and has one output channel per class."""

    def __init__(self, in_channels: Sequence[int], channels: int, **options: Any) -> None:
        if options.get("out_channels") == 1:
            raise ValueError(
                "out_channels=1 takes MMSeg's one-channel path, which inverts the Dice loss and thresholds at 0.3. "
                "Remove it: num_classes=2 gives the same binary cross-entropy."
            )
        defaults = dict(
            in_index=list(range(len(in_channels))),
            input_transform="multiple_select",
            norm_cfg=BATCH_NORM,
            loss_decode=dict(type="PixelCrossEntropyLoss"),
        )
        super().__init__(list(in_channels), channels, **{**defaults, **options})
