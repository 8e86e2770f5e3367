from __future__ import annotations

import cv2
import numpy as np

from ..evaluation.regions import waterline

_SPECK = 0.002
_TOLERANCE_PX = 1.0


def waterline_polyline(water: np.ndarray, hull: np.ndarray | None = None) -> np.ndarray:
    """(x, y) points from left to right along the far edge of the nearest water. Without water, y is the height."""
    _, numbered, stats, _ = cv2.connectedComponentsWithStats(water.view(np.uint8))
    # A speck of water on a deck or a bank is not where the boat can go.
    free = water & (stats[:, cv2.CC_STAT_AREA] >= _SPECK * water.size)[numbered]
    if hull is not None:
        free |= hull & np.maximum.accumulate(free, axis=0)  # Water goes on behind the boat's own rails.
    points = np.column_stack([np.arange(water.shape[1]), waterline(free)]).astype(np.int32)
    return cv2.approxPolyDP(points, _TOLERANCE_PX, closed=False)[:, 0]
