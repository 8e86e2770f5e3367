"""A segmentor as one function, from pixels to class scores."""

from __future__ import annotations

from math import gcd

import numpy as np
import torch
import torch.nn.functional as F
from mmengine.model import revert_sync_batchnorm
from mmseg.models import EncoderDecoder
from mmseg.models.decode_heads.decode_head import BaseDecodeHead
from mmseg.models.utils import Upsample
from torch import Tensor, nn

_VECTOR_WIDTH = 16


class PixelsToScores(nn.Module):
    """uint8 RGB (N, H, W, 3) -> logits (N, C, h, w), with the normalising and padding of MMSeg's test step.

    The logits cover the padded image, at the head's own resolution. The segmentor is changed for prediction, and
    cannot be trained or saved afterwards.
    """

    mean: Tensor
    std: Tensor

    def __init__(self, segmentor: EncoderDecoder) -> None:
        super().__init__()
        self.segmentor = revert_sync_batchnorm(segmentor)
        self.segmentor.auxiliary_head = None
        for module in list(self.segmentor.modules()):
            _simplify(module)
        preprocessor, head = segmentor.data_preprocessor, segmentor.decode_head
        # MMSeg's pipelines are BGR, so a model that does not convert wants BGR.
        self.wants_bgr = not preprocessor.channel_conversion
        self.divisor = (preprocessor.test_cfg or {}).get("size_divisor") or 1
        self.only_resizes = (
            type(segmentor) is EncoderDecoder
            and type(head).predict is BaseDecodeHead.predict
            and type(head).predict_by_feat is BaseDecodeHead.predict_by_feat
            and not head.align_corners
        )
        self.register_buffer("mean", getattr(preprocessor, "mean", torch.zeros(3, 1, 1)), persistent=False)
        self.register_buffer("std", getattr(preprocessor, "std", torch.ones(3, 1, 1)), persistent=False)
        self.eval().requires_grad_(False)

    def forward(self, pixels: Tensor) -> Tensor:
        height, width = pixels.shape[1:3]
        x = (pixels.flip(3) if self.wants_bgr else pixels).permute(0, 3, 1, 2).to(self.mean.dtype)
        x = F.pad((x - self.mean) / self.std, (0, self.padded(width) - width, 0, self.padded(height) - height))
        if self.only_resizes:
            return self.segmentor.decode_head(self.segmentor.extract_feat(x)).float()
        return self.segmentor.encode_decode(x, [dict(img_shape=x.shape[2:])] * len(x)).float()

    def padded(self, side: int) -> int:
        return (side + self.divisor - 1) // self.divisor * self.divisor

    def at_input_size(self, logits: Tensor, height: int, width: int) -> Tensor:
        return F.interpolate(logits, (self.padded(height), self.padded(width)), mode="bilinear")[:, :, :height, :width]


def _simplify(module: nn.Module) -> None:
    """Rewrites a layer into one that gives the same results faster, or in any engine."""
    if hasattr(module, "prepare_for_prediction"):
        module.prepare_for_prediction()  # type: ignore[operator]
    for name, child in module.named_children():
        # MMSeg's computes its size in Python, which would fix that size in a converted graph.
        if type(child) is Upsample and child.size is None and np.all(np.mod(child.scale_factor, 1) == 0):
            setattr(module, name, nn.Upsample(None, child.scale_factor, child.mode, child.align_corners))
    if type(module) is nn.Conv2d and 1 < module.groups < max(module.in_channels, module.out_channels):
        _widen_groups(module)


@torch.no_grad()
def _widen_groups(conv: nn.Conv2d) -> None:
    """Joins narrow groups, with zeros between them. A group with fewer outputs than a vector has wastes the rest."""
    outputs, inputs = conv.out_channels // conv.groups, conv.in_channels // conv.groups
    joined = gcd(conv.groups, max(_VECTOR_WIDTH // outputs, 1))
    weight = conv.weight.new_zeros(conv.out_channels, joined, inputs, *conv.kernel_size)
    channels = torch.arange(conv.out_channels)
    weight[channels, channels // outputs % joined] = conv.weight
    conv.weight, conv.groups = nn.Parameter(weight.flatten(1, 2)), conv.groups // joined
