"""The first return of the seabed. A recorded altitude is often missing, or off by a sixth."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

_WINDOW_M = 0.6
_LEAST_STEP = 0.35  # In the logarithm of the amplitude.
_OVER_PINGS = 21


def track_bottom(sides: Sequence[np.ndarray], cell: float) -> np.ndarray:
    """The altitude at each ping, from amplitudes in slant cells of `cell` metres. NaN if there is no water column."""
    width = min(side.shape[1] for side in sides)
    # The seabed arrives on both sides at once. Fish and masts show on one.
    level = np.min([log_level(side[:, :width]) for side in sides], axis=0)
    window = max(round(_WINDOW_M / cell), 2)
    # Opening removes what is thin, such as the echo of the surface.
    level = cv2.morphologyEx(cv2.blur(level, (1, 5)), cv2.MORPH_OPEN, np.ones((1, window | 1), np.uint8))
    kernel = np.r_[np.full(window, -1), np.full(window, 1)].astype(np.float32)[None] / window
    step = cv2.filter2D(level, -1, kernel, borderType=cv2.BORDER_REPLICATE)
    step[:, int(0.8 * width) + 1 :] = 0
    # The first large step, since the end of a shadow can be a larger one.
    strongest = step.max(axis=1, keepdims=True)
    first = (step >= np.maximum(0.25 * strongest, _LEAST_STEP)).argmax(axis=1)
    nearby = np.minimum(first[:, None] + np.arange(window), width - 1)
    edge = first + np.take_along_axis(step, nearby, axis=1).argmax(axis=1)
    found = np.flatnonzero(strongest[:, 0] >= _LEAST_STEP)
    if len(found) < len(level) / 2:
        return np.full(len(level), np.nan)
    altitude = np.interp(np.arange(len(level)), found, median_filter(edge[found] * cell, _OVER_PINGS, mode="nearest"))
    return gaussian_filter1d(altitude, _OVER_PINGS / 6, mode="nearest")


def log_level(amplitude: np.ndarray) -> np.ndarray:
    """With a floor, so that zeros do not make steps."""
    return np.log(amplitude + np.float32(0.03 * amplitude.mean() + 1e-30))
