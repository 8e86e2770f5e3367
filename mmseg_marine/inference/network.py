"""A segmentor as one function, from pixels to class scores."""

from __future__ import annotations

import torch
import torch.nn.functional as F
from mmseg.models import EncoderDecoder
from torch import Tensor, nn


class PixelsToScores(nn.Module):
    """uint8 RGB (N, H, W, 3) -> logits (N, C, H, W), with the normalising and padding of MMSeg's test step."""

    mean: Tensor
    std: Tensor

    def __init__(self, segmentor: EncoderDecoder) -> None:
        super().__init__()
        self.segmentor = segmentor
        preprocessor = segmentor.data_preprocessor
        # MMSeg's pipelines are BGR, so a model that does not convert wants BGR.
        self.wants_bgr = not preprocessor.channel_conversion
        self.divisor = (preprocessor.test_cfg or {}).get("size_divisor") or 1
        self.register_buffer("mean", getattr(preprocessor, "mean", torch.zeros(3, 1, 1)), persistent=False)
        self.register_buffer("std", getattr(preprocessor, "std", torch.ones(3, 1, 1)), persistent=False)

    def forward(self, pixels: Tensor) -> Tensor:
        height, width = pixels.shape[1:3]
        x = (pixels.flip(3) if self.wants_bgr else pixels).permute(0, 3, 1, 2)
        x = F.pad((x - self.mean) / self.std, (0, -width % self.divisor, 0, -height % self.divisor))
        logits = self.segmentor.encode_decode(x, [dict(img_shape=x.shape[2:])] * len(x))
        return logits[:, :, :height, :width].float()
