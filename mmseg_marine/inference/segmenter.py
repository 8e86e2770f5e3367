"""A trained model with its own preprocessing: an RGB image in, class scores or a mask out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from ..errors import UserError
from .engines import Engine
from .engines.choosing import open_engine, requested_engine
from .engines.exported import SUFFIXES, open_export
from .run_folder import model_file
from .scores import best_class
from .tiling import TilingPolicy, blended_scores

if TYPE_CHECKING:
    from torch import nn

_INTERPOLATIONS = dict(
    nearest=cv2.INTER_NEAREST,
    bilinear=cv2.INTER_LINEAR,
    bicubic=cv2.INTER_CUBIC,
    area=cv2.INTER_AREA,
    lanczos=cv2.INTER_LANCZOS4,
)


class Segmenter:
    def __init__(self, engine: Engine, facts: Mapping[str, Any], path: Path | None = None) -> None:
        self.engine, self.facts, self.path = engine, facts, path
        self.classes: list[str] = list(facts["classes"])
        self.bit_depth: int = facts["bit_depth"]
        self.tiling = TilingPolicy(facts["tiling"], facts["resize"])

    @classmethod
    def load(cls, model: str | Path, device: str | None = None, engine: str | None = None) -> Segmenter:
        path = model_file(model)
        if path.suffix in SUFFIXES:
            if device not in (None, "cpu"):
                raise UserError(f"{path} is an export, which runs on the CPU only. Leave the device unset.")
            return cls(*open_export(path, requested_engine(engine)), path)
        return cls(*open_engine(path, requested_engine(engine), device), path)

    @cached_property
    def module(self) -> nn.Module:
        """MMSeg's segmentor with the trained weights, on the CPU and in eval mode. The engine runs its own copy."""
        if self.path is None:
            raise UserError("This model was not loaded from a file, so it has no PyTorch module.")
        from .stored import read_model

        segmentor, description = read_model(self.path)
        segmentor.dataset_meta = dict(classes=self.classes, palette=description["palette"])
        segmentor.eval()
        return segmentor

    def resized(self, image: np.ndarray) -> np.ndarray:
        """At the size that the model works at, as MMSeg's Resize would give it."""
        if not (resize := self.facts["resize"]):
            return image
        size = working_size(image.shape[1], image.shape[0], resize)
        if size == image.shape[1::-1]:
            return image
        return cv2.resize(image, size, interpolation=_INTERPOLATIONS[resize.get("interpolation", "bilinear")])

    def logits(self, image: np.ndarray) -> np.ndarray:
        """(C, h, w), at the size that the model works at."""
        return self.working_logits(self.resized(image))

    def working_logits(self, image: np.ndarray) -> np.ndarray:
        """For an image that `resized` gave."""
        return self.batched_logits([image])[0]

    def batched_logits(self, images: Sequence[np.ndarray]) -> list[np.ndarray]:
        """For images that `resized` gave, in their order. Those of one size share a pass where that is faster."""
        positions_by_size: dict[tuple[int, ...], list[int]] = {}
        for position, image in enumerate(images):
            positions_by_size.setdefault(image.shape[:2], []).append(position)
        logits: dict[int, np.ndarray] = {}
        for (height, width), positions in positions_by_size.items():
            tiles = self.tiling.tiles_for(height, width)
            if tiles and (height > tiles["crop_size"][0] or width > tiles["crop_size"][1]):
                logits.update((position, self.tiled_logits(images[position])) for position in positions)
                continue
            count = max(self.engine.batch_pixels // (height * width), 1)
            for start in range(0, len(positions), count):
                batch = positions[start : start + count]
                logits.update(zip(batch, self._run(np.stack([images[position] for position in batch])), strict=True))
        return [logits[position] for position in range(len(images))]

    def tiled_logits(self, image: np.ndarray) -> np.ndarray:
        """(C, H, W), at the image's own scale, in tiles of a size that the model knows."""
        tiles = self.tiling.full_scale_tiles()
        return blended_scores(image, self._run, tiles["crop_size"], tiles["stride"], self.engine.batch_pixels)

    def mask(self, image: np.ndarray) -> np.ndarray:
        return best_class(self.logits(image), image.shape[:2])

    def _run(self, batch: np.ndarray) -> np.ndarray:
        logits = self.engine(np.ascontiguousarray(batch))
        height, width = batch.shape[1:3]
        padded = tuple(side + -side % self.facts["divisor"] for side in (height, width))
        if logits.shape[2:] != padded:
            coarse, logits = logits, np.empty((*logits.shape[:2], *padded), np.float32)
            for plane in np.ndindex(logits.shape[:2]):
                cv2.resize(coarse[plane], padded[::-1], logits[plane], interpolation=cv2.INTER_LINEAR)
        return logits[:, :, :height, :width]


def working_size(width: int, height: int, resize: Mapping[str, Any]) -> tuple[int, int]:
    scale = np.broadcast_to(resize["scale"], 2).tolist()
    if not resize.get("keep_ratio"):
        return scale[0], scale[1]
    factor = min(max(scale) / max(width, height), min(scale) / min(width, height))
    return max(int(width * factor + 0.5), 1), max(int(height * factor + 0.5), 1)
