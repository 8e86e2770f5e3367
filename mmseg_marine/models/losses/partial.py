from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from mmseg.registry import MODELS
from torch import Tensor, nn

from ...imaging.classes import NOT_WATER, SURFACE
from ...imaging.regions import dilate, erode
from ...imaging.roles import Role, Roles

_LARGEST_OBJECT_PX = 48**2
_SPECK_PX = 30  # Added to each area, so that a stray pixel in a label does not count as much as a buoy.
_NEAR_PX = 9


@MODELS.register_module()
class PartialLabelLoss(nn.Module):
    """Cross-entropy for labels that may say only "not water": there it is -log(1 - p(water)).

    Args:
        classes: The names of the head's classes, which say what is water and what is solid.
        obstacle_weight: The weight of a solid pixel with only water around it. It falls to 1 at a straight shore,
            so that obstacles count without moving the waterline.
        object_weight: Each small obstacle, and each that is predicted in open water, adds its mean loss with this
            weight to its image's. A buoy of twenty pixels then counts about as much as a boat.
    """

    def __init__(
        self,
        classes: Sequence[str] = SURFACE,
        obstacle_weight: float = 1.0,
        object_weight: float = 0.0,
        loss_weight: float = 1.0,
        loss_name: str = "loss_ce",
    ) -> None:
        super().__init__()
        self.roles = Roles(classes)
        self.obstacle_weight = obstacle_weight
        self.object_weight = object_weight
        self.loss_weight = loss_weight
        self.loss_name = loss_name

    def forward(self, logits: Tensor, labels: Tensor, weight: Tensor | None = None, ignore_index: int = 255) -> Tensor:
        probabilities = logits.float().contiguous().softmax(dim=1)
        labelled, partial = labels != ignore_index, labels == NOT_WATER
        right = probabilities.gather(1, (labels * (labelled & ~partial))[:, None])[:, 0]
        dry = [index for index in range(logits.shape[1]) if index not in self.roles.indices(Role.WATER)]
        right = torch.where(partial, sum(probabilities[:, index] for index in dry), right)

        shares = labelled.float() if weight is None else labelled * weight
        if self.obstacle_weight != 1 or self.object_weight:
            masks = labels.byte().cpu().numpy()
            shares = shares * shares.new_tensor(np.stack([self._surround_weights(mask) for mask in masks]))
        shares = shares / labelled.sum().clamp(min=1)
        if self.object_weight:
            solid = sum(probabilities.detach()[:, index] for index in self.roles.indices(Role.SOLID))
            predicted = torch.as_tensor(solid > 0.5).expand_as(labels).cpu().numpy()
            objects = np.stack([self._object_weights(*pair) for pair in zip(masks, predicted)])
            shares = shares + shares.new_tensor(objects) * (self.object_weight / len(labels))
        return -self.loss_weight * ((right + 1e-12).log() * shares).sum()

    def _surround_weights(self, label: np.ndarray) -> np.ndarray:
        """For solid pixels, from 1 where at most half of the 29×29 around are water, to the most where all are."""
        water = self.roles.where(label, Role.WATER).view(np.uint8)
        share = cv2.boxFilter(water, cv2.CV_32F, (29, 29), borderType=cv2.BORDER_REPLICATE)
        return 1 + (self.obstacle_weight - 1) * (2 * share - 1).clip(0) * self.roles.where(label, Role.SOLID)

    def _object_weights(self, label: np.ndarray, predicted_solid: np.ndarray) -> np.ndarray:
        """Weights that add up to nearly 1 over each small obstacle, true or false."""
        water = self.roles.where(label, Role.WATER)
        true = _shared_out(self.roles.where(label, Role.SOLID), near=dilate(water, _NEAR_PX))
        false = _shared_out(predicted_solid & erode(water, _NEAR_PX), near=water)
        return true + false


def _shared_out(regions: np.ndarray, near: np.ndarray) -> np.ndarray:
    count, numbered, statistics, _ = cv2.connectedComponentsWithStats(regions.view(np.uint8))
    areas = statistics[:, cv2.CC_STAT_AREA]
    counted = np.zeros(count, bool)
    counted[numbered[near & regions]] = True
    return np.where(counted & (areas < _LARGEST_OBJECT_PX), 1 / (areas + _SPECK_PX), 0).astype(np.float32)[numbered]
