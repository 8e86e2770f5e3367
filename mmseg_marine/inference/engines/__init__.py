"""Interchangeable ways to run a network. Each maps uint8 (N, H, W, 3) to the logits of `PixelsToScores`."""

from __future__ import annotations

import math
from typing import Any, Protocol

import numpy as np

# The plain data needed to feed an engine: classes, palette, bit_depth, resize, tiling and divisor.
Facts = dict[str, Any]
_LARGEST_ERROR = 0.05


class Engine(Protocol):
    """`name` says what runs and in which precision. Tiles are batched up to `batch_pixels`."""

    name: str
    batch_pixels: int

    def __call__(self, batch: np.ndarray) -> np.ndarray: ...


class EngineFailure(Exception):
    """An engine cannot run a network that plain PyTorch can."""


def tile_pixels(facts: Facts) -> int:
    """0 for a model that takes a picture whole."""
    return math.prod(facts["tiling"]["crop_size"]) if facts["tiling"] else 0


def agree(given: np.ndarray, wanted: np.ndarray) -> bool:
    """As closely as logits in half precision can. NaN agrees with nothing."""
    if given.shape != wanted.shape:
        return False
    return bool(np.linalg.norm(given - wanted) <= _LARGEST_ERROR * np.linalg.norm(wanted))
