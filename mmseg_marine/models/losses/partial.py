from __future__ import annotations

import torch
from mmseg.registry import MODELS
from torch import Tensor, nn

from ...datasets.classes import NOT_WATER, WATER


@MODELS.register_module()
class PartialLabelLoss(nn.Module):
    """Cross-entropy for labels that may say only "not water": there it is -log(1 - p(water))."""

    def __init__(self, loss_weight: float = 1.0, loss_name: str = "loss_ce") -> None:
        super().__init__()
        self.loss_weight = loss_weight
        self.loss_name = loss_name

    def forward(self, logits: Tensor, labels: Tensor, weight: Tensor | None = None, ignore_index: int = 255) -> Tensor:
        classes = torch.arange(logits.shape[1], device=labels.device)[:, None, None]
        labels = labels[:, None]
        # An ignored pixel allows every class, and so costs nothing.
        allowed = (labels == classes) | ((labels == NOT_WATER) & (classes != WATER)) | (labels == ignore_index)
        probability = (logits.float().contiguous().softmax(dim=1) * allowed).sum(dim=1)
        losses = -(probability + 1e-12).log() * (1 if weight is None else weight)
        return self.loss_weight * losses.sum() / (labels != ignore_index).sum().clamp(min=1)
