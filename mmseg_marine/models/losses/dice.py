from __future__ import annotations

import torch
from mmseg.registry import MODELS
from torch import Tensor, nn


@MODELS.register_module()
class ClassDiceLoss(nn.Module):
    """One minus the mean of each class's soft Dice over the batch, on labelled pixels only.

    MMSeg's DiceLoss pools the classes, so that a small target hardly counts.
    """

    def __init__(self, smooth: float = 1.0, loss_weight: float = 1.0, loss_name: str = "loss_dice") -> None:
        super().__init__()
        self.smooth = smooth
        self.loss_weight = loss_weight
        self.loss_name = loss_name

    def forward(self, logits: Tensor, labels: Tensor, weight: Tensor | None = None, ignore_index: int = 255) -> Tensor:
        labels = labels[:, None]
        predicted = logits.float().contiguous().softmax(dim=1) * (labels != ignore_index)
        truth = labels == torch.arange(logits.shape[1], device=labels.device)[:, None, None]
        pixels = (0, 2, 3)
        overlap = (predicted * truth).sum(pixels)
        dice = (2 * overlap + self.smooth) / (predicted.sum(pixels) + truth.sum(pixels) + self.smooth)
        return self.loss_weight * (1 - dice.mean())
