"""A target's height from the length of its shadow."""

from __future__ import annotations

import cv2
import numpy as np

from .correction import SEABED_LEVEL

_DARK = 0.6 * SEABED_LEVEL
_SLACK_M = 1.5  # How far an outline may miss the start of its shadow.


def height_from(altitude: float, top_range: float, end_range: float) -> float:
    """The sonar, the target's top and the shadow's end lie on one line. Both ranges are as on a flat seabed."""
    return float(altitude * (1 - np.hypot(top_range, altitude) / np.hypot(end_range, altitude)))


def shadow_height(outward: np.ndarray, far_edge: np.ndarray, altitude: np.ndarray, pixel: float) -> float | None:
    """`outward` has the target's rows, from the track on. `far_edge` is its last column in each, or -1."""
    smooth = cv2.medianBlur(np.ascontiguousarray(outward), 3)
    slack, heights = round(_SLACK_M / pixel), []
    for row, edge, above in zip(smooth, far_edge, altitude):
        changes = np.flatnonzero(np.diff((row < _DARK).astype(np.int8), prepend=0, append=0))
        runs = [(start, end) for start, end in changes.reshape(-1, 2) if start <= edge + slack and end > edge]
        if runs and edge >= 0 and above > 0:
            start, end = max(runs, key=lambda run: run[1] - run[0])
            if row[end - 1]:  # A shadow that runs out of range has no known length.
                # A dark hold can join the shadow, but the shadow cannot start deep inside the outline.
                heights.append(height_from(above, max(start, edge - slack) * pixel, end * pixel))
    # The body of the hull, and not a mast.
    return float(np.percentile(heights, 75)) if len(heights) >= max(len(far_edge) / 5, 2) else None
