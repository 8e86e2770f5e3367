"""A trained model with its own preprocessing: an RGB image in, class scores or a mask out."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cv2
import mmcv
import numpy as np
import torch
from mmengine.model import revert_sync_batchnorm
from mmseg.models import EncoderDecoder

from .network import PixelsToScores
from .stored import read_model
from .tiling import blended_scores

# A model that works at the image's own resolution gets larger images in tiles.
_WHOLE_IMAGE_PIXELS = 2**20
_BATCH_PIXELS = {"cuda": 2**21}  # On a CPU a larger batch is no faster, and takes more memory.
_TILING = dict(crop_size=(512, 512), stride=(448, 448))


class Segmenter:
    def __init__(self, segmentor: EncoderDecoder, description: Mapping[str, Any], device: str | None = None) -> None:
        self.classes: list[str] = list(description["classes"])
        self.bit_depth: int = description["bit_depth"]
        self.resize = description["resize"]
        self.tiling = segmentor.test_cfg if segmentor.test_cfg.get("mode") == "slide" else None
        self.device = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        self.network = PixelsToScores(revert_sync_batchnorm(segmentor)).eval()
        self.network.to(self.device).to(memory_format=torch.channels_last)

    @classmethod
    def load(cls, model: str | Path, device: str | None = None) -> Segmenter:
        segmentor, description = read_model(model)
        if hasattr(segmentor.backbone, "merge_adapters"):
            segmentor.backbone.merge_adapters()
        return cls(segmentor, description, device)

    def logits(self, image: np.ndarray) -> np.ndarray:
        """(C, h, w), at the size that the model works at."""
        image = self._resized(image)
        too_large = not self.resize and image.shape[0] * image.shape[1] > _WHOLE_IMAGE_PIXELS
        if tiling := self.tiling or (_TILING if too_large else None):
            return blended_scores(
                image, self._run, tiling["crop_size"], tiling["stride"], _BATCH_PIXELS.get(self.device.type, 2**18)
            )
        return self._run(image[None])[0]

    def mask(self, image: np.ndarray) -> np.ndarray:
        return best_class(self.logits(image), image.shape[:2])

    def _resized(self, image: np.ndarray) -> np.ndarray:
        if not self.resize:
            return image
        scale = self.resize["scale"]
        size = (scale, scale) if isinstance(scale, int) else tuple(scale)
        if self.resize.get("keep_ratio"):
            size = tuple(max(side, 1) for side in mmcv.rescale_size(image.shape[1::-1], size))
        return mmcv.imresize(image, size, interpolation=self.resize.get("interpolation", "bilinear"), backend="cv2")

    def _run(self, batch: np.ndarray) -> np.ndarray:
        with torch.inference_mode():
            return self.network(torch.tensor(batch, device=self.device)).contiguous().cpu().numpy()


def best_class(scores: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """The argmax of (C, h, w) scores after resizing them to (height, width), one plane at a time."""
    mask = np.zeros(size, np.uint8)
    best = np.zeros(size, np.float32)
    for index in range(1, len(scores)):
        # Resizing is linear, so resizing each lead over class 0 saves one plane.
        lead = cv2.resize(scores[index] - scores[0], size[::-1], interpolation=cv2.INTER_LINEAR)
        np.maximum(mask, (lead > best).view(np.uint8) * np.uint8(index), out=mask)
        np.maximum(best, lead, out=best)
    return mask
