"""Scores for a large image, from overlapping tiles blended so that no seam shows."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import Callable

import numpy as np

_WHOLE_IMAGE_PIXELS = 2**20
TILING = dict(crop_size=(512, 512), stride=(448, 448))


def tiling_for(height: int, width: int) -> dict[str, tuple[int, int]] | None:
    """How to cut an image that is too large for one pass."""
    return TILING if height * width > _WHOLE_IMAGE_PIXELS else None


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
        for output, ((rows, down), (columns, across)) in zip(outputs, batch):
            scores[:, rows, columns] += output * down[:, None] * across
    return scores
