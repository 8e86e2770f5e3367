"""Interchangeable ways to run a network. Each maps uint8 (N, H, W, 3) to the logits of `PixelsToScores`."""

from __future__ import annotations

from typing import Protocol

import numpy as np


class Engine(Protocol):
    """`name` says what runs and in which precision. Tiles are batched up to `batch_pixels`."""

    name: str
    batch_pixels: int

    def __call__(self, batch: np.ndarray) -> np.ndarray: ...
