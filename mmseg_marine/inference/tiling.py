"""When an image is cut into tiles, and scores from overlapping tiles, blended so that no seam shows."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

# MMSeg's options for sliding windows: `crop_size` and `stride`, each as (height, width).
Tiles = Mapping[str, Sequence[int]]

_USUAL_TILES: Tiles = dict(crop_size=(512, 512), stride=(448, 448))
_WHOLE_IMAGE_SIDE = 1024


@dataclass(frozen=True)
class TilingPolicy:
    """`own` are the tiles that a model's config asks for, and `resize` is its Resize step."""

    own: Tiles | None = None
    resize: Mapping[str, Any] | None = None

    @classmethod
    def of(cls, test_cfg: Mapping[str, Any] | None, resize: Mapping[str, Any] | None) -> TilingPolicy:
        if test_cfg and test_cfg.get("mode") == "slide":
            return cls(dict(crop_size=test_cfg["crop_size"], stride=test_cfg["stride"]), resize)
        return cls(None, resize)

    def tiles_for(self, height: int, width: int) -> Tiles | None:
        """How to cut an image that is at the model's working size, or None if it takes one pass."""
        if self.own:
            return self.own
        too_large = not self.resize and height * width > _WHOLE_IMAGE_SIDE**2
        return _USUAL_TILES if too_large else None

    def full_scale_tiles(self) -> Tiles:
        """How to cut an image that must not be resized, into tiles of a size that the model knows."""
        if self.own or not self.resize:
            return self.own or _USUAL_TILES
        side = int(np.min(self.resize["scale"]))
        return dict(crop_size=(side, side), stride=(side * 3 // 4, side * 3 // 4))

    def one_pass_of(self, image: np.ndarray) -> np.ndarray:
        """As much of an image as the model takes without cutting it."""
        if self.resize:
            return image
        height, width = self.own["crop_size"] if self.own else (_WHOLE_IMAGE_SIDE, _WHOLE_IMAGE_SIDE)
        return image[:height, :width].copy()


def tile_starts(length: int, tile: int, stride: int) -> list[int]:
    """Evenly spread, at most `stride` apart, from one end to the other."""
    if length <= tile:
        return [0]
    return np.linspace(0, length - tile, -(-(length - tile) // stride) + 1).round().astype(int).tolist()


def blend_weights(length: int, tile: int, starts: Sequence[int]) -> list[np.ndarray]:
    """For each tile along one axis, weights that fall towards its edges and add up to 1 with its neighbours'."""
    tile = min(tile, length)
    ramp = np.minimum(np.arange(1, tile + 1), np.arange(tile, 0, -1)).astype(np.float32) ** 2
    total = np.zeros(length, np.float32)
    for start in starts:
        total[start : start + tile] += ramp
    return [ramp / total[start : start + tile] for start in starts]


def blended_scores(
    image: np.ndarray,
    network: Callable[[np.ndarray], np.ndarray],
    tile: Sequence[int],
    stride: Sequence[int],
    batch_pixels: int,
) -> np.ndarray:
    """`network` maps (N, h, w, 3) tiles to (N, C, h, w) scores. `tile` and `stride` are (height, width)."""
    axes = []
    for length, side, step in zip(image.shape[:2], tile, stride):
        starts = tile_starts(length, side, min(step, side))
        axes.append([(slice(start, start + side), w) for start, w in zip(starts, blend_weights(length, side, starts))])
    windows = list(product(*axes))
    batch_size = max(batch_pixels // (tile[0] * tile[1]), 1)
    scores = np.empty(0, np.float32)
    for first in range(0, len(windows), batch_size):
        batch = windows[first : first + batch_size]
        outputs = network(np.stack([image[rows, columns] for (rows, _), (columns, _) in batch]))
        if not first:
            scores = np.zeros((outputs.shape[1], *image.shape[:2]), np.float32)
        for output, ((rows, down), (columns, across)) in zip(outputs, batch, strict=True):
            scores[:, rows, columns] += output * down[:, None] * across
    return scores
