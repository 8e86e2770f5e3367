"""When each ping was sent, and smoothing over time that neither missing pings nor pauses distort."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.ndimage import gaussian_filter1d, median_filter
from scipy.signal import savgol_filter

from .logs.log import SOUND_M_S, reach_of

_TICK_S = 0.1
_PAUSE_S = 8.0
_WILD_S = 5.0


class Clock:
    """`seconds` rise with every ping, though stamps may be whole seconds, missing or wrong."""

    def __init__(self, pings: np.ndarray) -> None:
        self.seconds = _seconds(pings)
        self.intervals = np.diff(self.seconds)
        self._passes = np.split(np.arange(len(pings)), np.flatnonzero(self.intervals > _PAUSE_S) + 1)

    def fitted(self, values: np.ndarray, seconds: float, order: int) -> np.ndarray:
        """Unlike a moving average, this cuts no corners and does not lag at the ends."""

        def fit(even: np.ndarray) -> np.ndarray:
            window = min(round(seconds / _TICK_S), len(even) - 1) | 1
            return savgol_filter(even, window, order) if window > order + 1 else even

        return self._filtered(values, fit)

    def blurred(self, values: np.ndarray, seconds: float) -> np.ndarray:
        return self._filtered(values, lambda even: gaussian_filter1d(even, seconds / _TICK_S, mode="nearest"))

    def rate(self, values: np.ndarray, seconds: float) -> np.ndarray:
        """The change in a second, blurred over `seconds`."""
        return self.blurred(self._filtered(values, lambda even: np.gradient(even, _TICK_S)), seconds)

    def _filtered(self, values: np.ndarray, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        if values.ndim > 1:
            return np.column_stack([self._filtered(column, function) for column in values.T])
        filtered = np.empty(len(values))
        for pings in self._passes:
            seconds = self.seconds[pings]
            ticks = np.linspace(seconds[0], seconds[-1], round((seconds[-1] - seconds[0]) / _TICK_S) + 2)
            filtered[pings] = np.interp(seconds, ticks, function(np.interp(ticks, seconds, values[pings])))
        return filtered


def tame(values: np.ndarray, limit: float) -> np.ndarray:
    """Which rows are near the median of their neighbours."""
    window = 5
    if len(values) < window:
        return np.ones(len(values), bool)
    usual_step = np.median(np.linalg.norm(np.diff(values, axis=0), axis=1))
    distance = np.linalg.norm(values - median_filter(values, (window, 1), mode="mirror"), axis=1)
    return distance <= limit + window * usual_step


def _seconds(pings: np.ndarray) -> np.ndarray:
    count = _count(pings["number"])
    index = np.flatnonzero(np.isfinite(pings["time"]))
    index = index[tame(pings["time"][index, None], _WILD_S)]
    stamps = pings["time"][index]
    # Where the clock is set back, it is taken to have run on by one ping.
    setbacks = np.minimum(np.diff(stamps, prepend=stamps[:1]), 0)
    stamps = stamps - np.cumsum(np.where(setbacks < -_WILD_S, setbacks, 0))
    rising = np.diff(np.maximum.accumulate(stamps), prepend=-np.inf) > 0
    if rising.sum() < 2:  # A sonar pings about as fast as its echoes return.
        return count * 2 * np.median(reach_of(pings)) / SOUND_M_S
    return make_interp_spline(count[index[rising]], stamps[rising] - stamps[0], k=1)(count)


def _count(numbers: np.ndarray) -> np.ndarray:
    """How many pings were sent before each, counting those that the log lacks."""
    steps = np.diff(median_filter(numbers, 5, mode="nearest"))
    steps = np.rint(steps / max(float(np.median(steps)), 1))
    return np.r_[0, np.cumsum(np.where((steps > 1) & (steps < 10**5), steps, 1))]
