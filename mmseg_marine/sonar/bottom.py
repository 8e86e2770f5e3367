"""The first return of the seabed. A recorded altitude is often missing, or off by a sixth."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter, minimum_filter1d

LEAST_STEP = 0.35  # In the logarithm of the amplitude.
_LEAST_OVER_NOISE = 4.5  # Standard deviations.
_FAINT = np.log(5)
_MEDIAN_DEVIATION = 0.675  # Of a normal distribution.
_FARTHEST = 0.8  # Of the range.
_WINDOW_M = 0.6
_OVER_PINGS, _BLURRED_PINGS = 21, 5
TOO_SHALLOW_M = 2 * _WINDOW_M


class Bottom(NamedTuple):
    """For each ping: its altitude, which is NaN if no ping shows one, and for each side whether it hears the seabed."""

    altitude: np.ndarray
    heard: dict[str, np.ndarray]


def track_bottom(sides: Mapping[str, np.ndarray], cell: float) -> Bottom:
    """From each side's amplitudes, in slant cells of `cell` metres."""
    width = min(amplitude.shape[1] for amplitude in sides.values())
    window = max(round(_WINDOW_M / cell), 2)
    levels = {side: log_level(amplitude[:, :width]) for side, amplitude in sides.items()}
    # The seabed arrives on both sides at once. Fish and masts show on one.
    edge = _first_edge(np.min(list(levels.values()), axis=0), window)
    heard = {side: np.isfinite(edge) for side in sides}
    if len(sides) > 1 and np.isnan(edge).any():  # One side may be deaf, which must not cost the other.
        for side, level in levels.items():
            own = _first_edge(level, window)
            heard[side] |= np.isfinite(own)
            edge = np.where(np.isnan(edge), own, edge)
    heard = {side: _mostly(found) for side, found in heard.items()}
    found = np.flatnonzero(np.isfinite(edge) & np.any(list(heard.values()), axis=0))
    if not len(found):
        return Bottom(np.full(len(edge), np.nan), heard)
    altitude = np.interp(np.arange(len(edge)), found, median_filter(edge[found] * cell, _OVER_PINGS, mode="mirror"))
    return Bottom(gaussian_filter1d(altitude, _OVER_PINGS / 6, mode="nearest"), heard)


def log_level(amplitude: np.ndarray) -> np.ndarray:
    """With a floor, so that zeros do not make steps."""
    return np.log(amplitude + np.float32(0.03 * amplitude.mean() + 1e-30))


def rises(level: np.ndarray, window: int) -> np.ndarray:
    """How much higher the `window` cells after each place are than those before it."""
    # Opening removes what is thin, such as the echo of the surface.
    level = cv2.morphologyEx(np.ascontiguousarray(level), cv2.MORPH_OPEN, np.ones((1, window | 1), np.uint8))
    kernel = np.r_[np.full(window, -1), np.full(window, 1)].astype(np.float32)[None] / window
    step = cv2.filter2D(level, -1, kernel, borderType=cv2.BORDER_REPLICATE)
    step[:, int(_FARTHEST * level.shape[1]) + 1 :] = 0
    return step


def _first_edge(level: np.ndarray, window: int) -> np.ndarray:
    """The cell in which each ping's water column ends, or NaN."""
    level = cv2.blur(level, (1, _BLURRED_PINGS))
    step = rises(level, window)
    # The first large step, since the end of a shadow can be a larger one.
    strongest = step.max(axis=1)
    is_large = step >= np.maximum(0.25 * strongest, LEAST_STEP)[:, None]

    def after(cells: np.ndarray, values: np.ndarray) -> np.ndarray:
        return np.take_along_axis(values, np.minimum(cells[:, None] + np.arange(window), level.shape[1] - 1), axis=1)

    def first_of(steps: np.ndarray) -> np.ndarray:
        first = steps.argmax(axis=1)
        return first + after(first, step).argmax(axis=1)

    # Beyond the range of the surface the water is brighter, but it stays far darker than the seabed.
    faint = np.percentile(level[:, ::8], 75, axis=1) - _FAINT
    edge, bright_edge = first_of(is_large), first_of(is_large & (np.roll(level, -window, axis=1) > faint[:, None]))
    is_surface = (bright_edge > edge + 2 * window) & (_mean_between(level, edge, bright_edge) < faint)
    # Dark mud before a bright bank looks alike, but there the first step is the larger.
    pings = np.arange(len(level))
    edge = np.where(is_surface & (step[pings, bright_edge] > step[pings, edge]), bright_edge, edge)
    # Before the end of a shadow lies bright seabed. Before the bottom lies little but dark water.
    is_dark = level < after(edge, level).mean(axis=1, keepdims=True) - LEAST_STEP / 2
    dark_cells = (is_dark & (np.arange(level.shape[1]) < edge[:, None])).sum(axis=1)
    is_clear = strongest >= max(LEAST_STEP, _LEAST_OVER_NOISE * _noise_in(step))
    return np.where(is_clear & (edge >= window) & (dark_cells >= 0.4 * edge), edge, np.nan)


def _mean_between(level: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    pings, sums = np.arange(len(level)), np.cumsum(level, axis=1)
    return (sums[pings, last] - sums[pings, first]) / np.maximum(last - first, 1)


def _noise_in(step: np.ndarray) -> float:
    """With few samples to a window, plain noise has steps too. Unlike the seabed's, they change with every ping."""
    changes = np.abs(np.diff(step[:, : int(_FARTHEST * step.shape[1]) + 1 : 8], axis=0))
    return float(np.median(changes) / _MEDIAN_DEVIATION * np.sqrt(_BLURRED_PINGS / 2)) if changes.size else 0.0


def _mostly(found: np.ndarray) -> np.ndarray:
    """Where most pings around have found it, less those few that only borrowed it from their neighbours."""
    mostly = median_filter(found.view(np.uint8), _OVER_PINGS, mode="mirror")
    return minimum_filter1d(mostly, _BLURRED_PINGS).view(bool)
