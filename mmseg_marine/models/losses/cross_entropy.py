from __future__ import annotations

from collections.abc import Sequence

import torch.nn.functional as F
from mmseg.registry import MODELS
from torch import Tensor, nn


@MODELS.register_module()
class PixelCrossEntropyLoss(nn.Module):
    """Cross-entropy over labelled pixels. Unlike MMSeg's, it takes class weights and ignored pixels at once."""

    def __init__(
        self, class_weight: Sequence[float] | None = None, loss_weight: float = 1.0, loss_name: str = "loss_ce"
    ) -> None:
        super().__init__()
        self.class_weight = class_weight
        self.loss_weight = loss_weight
        self.loss_name = loss_name

    def forward(self, logits: Tensor, labels: Tensor, weight: Tensor | None = None, ignore_index: int = 255) -> Tensor:
        logits = logits.float().contiguous()
        labelled = labels != ignore_index
        share = labelled.float()
        if self.class_weight is not None:
            share = share * logits.new_tensor(self.class_weight)[labels * labelled]
        losses = F.cross_entropy(logits, labels, ignore_index=ignore_index, reduction="none") * share
        if weight is not None:
            losses = losses * weight
        return self.loss_weight * losses.sum() / share.sum().clamp(min=1e-6)
