"""The usual echo at each place in a log, by which its amplitudes are divided.

It is the sum of three logarithms: one of the angle, for the beam; one of the range; and a rest that changes slowly
along the track. All are upper medians over long stretches, so that neither a wreck nor its shadow moves them.
"""

from __future__ import annotations

from array import array
from collections.abc import Mapping

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

EDGE_M = 0.15  # The seabed's first echo takes this long to build up.
_STEPS, _ANGLES = 384, 96
_SECTION_M, _AROUND_M, _EVERY = 4.0, 100.0, 4
_MOST_SECTIONS, _FEWEST_SECTIONS = 400, 8
_RANGE_SMOOTHING_M, _REST_SMOOTHING_M = 1.0, 3.0
_QUANTILE = 0.55
_MOST_APART = 0.5


class Gain:
    """Learns from a log block by block, and is then fitted. Profiles run outward from each ping's first echo."""

    def __init__(self, reach: float) -> None:
        self._step = reach / _STEPS
        self._beyond = EDGE_M + self._step * np.arange(_STEPS, dtype=np.float32)
        # For each side, rows of (distance, altitude, setting), and a profile for each.
        self._sections: dict[str, tuple[array, array]] = {}
        self._levels: dict[str, tuple[np.ndarray, np.ndarray, np.ndarray]] = {}

    def learn(
        self,
        side: str,
        cells: np.ndarray,
        cell: float,
        *,
        altitude: np.ndarray,
        reach: np.ndarray,
        distance: np.ndarray,
        setting: int,
    ) -> None:
        """From pings that hear the seabed. A `setting` numbers a stretch with one range."""
        profiles, heard = self._profiles(cells, cell, altitude, reach)
        starts = np.unique(distance // _SECTION_M, return_index=True)[1]
        places, levels = self._sections.setdefault(side, (array("d"), array("f")))
        for pings in map(slice, starts, [*starts[1:], None]):
            counts = heard[pings].sum(axis=0)
            mean = (profiles[pings] * heard[pings]).sum(axis=0) / counts.clip(1)
            level = np.where(counts > 0, np.log(mean + 0.01 * mean.mean() + 1e-30), np.nan).astype(np.float32)
            places.extend((distance[pings].mean(), altitude[pings].mean(), setting))
            levels.frombytes(level.tobytes())

    def fit(self) -> None:
        for side in list(self._sections):
            self._fit_side(side, *self._sections.pop(side))
        self._keep_sides_alike()

    def of(self, side: str, distance: np.ndarray, altitude: np.ndarray, setting: int, slant: np.ndarray) -> np.ndarray:
        """What to multiply by, for each ping and slant range. The water column gets the gain of the first echo."""
        if side not in self._levels:
            return np.zeros((len(distance), len(slant)), np.float32)
        places, settings, levels = self._levels[side]
        own = np.flatnonzero(settings == setting) if setting in settings else np.arange(len(places))
        rows = np.interp(distance, places[own], own).astype(np.float32)
        first, last = int(rows.min()), int(rows.max()) + 2
        columns = ((slant - EDGE_M).astype(np.float32) - altitude.astype(np.float32)[:, None]) / np.float32(self._step)
        return remap(np.exp(-levels[first:last]), columns, rows[:, None] - first)

    def of_each_ping(
        self, levelled: Mapping[str, np.ndarray], cell: float, altitude: np.ndarray, reach: np.ndarray
    ) -> np.ndarray:
        """Takes out what both sides of a ping share: a step in the sonar's gain, or a ping that is weak."""
        if len(levelled) < 2:
            return np.ones(len(altitude), np.float32)
        offsets = [np.zeros(len(altitude))]
        for cells in levelled.values():
            profiles, heard = self._profiles(cells, cell, altitude, reach)
            coarse = cv2.blur(profiles, (8, 1))[:, 4::8]
            offsets.append(np.log(_upper_median(np.where(heard[:, 4::8], coarse, np.nan).T).clip(0.05, 20)))
        return np.exp(-np.nan_to_num(np.median(offsets, axis=0))).astype(np.float32)

    def _fit_side(self, side: str, places: array, profiles: array) -> None:
        distance, altitude, setting = np.frombuffer(places).reshape(-1, 3).T
        levels = np.frombuffer(profiles, np.float32).reshape(-1, _STEPS)
        usual = self._by_angle_and_range(levels, altitude)
        levels -= usual
        self._add_rest(usual, levels, distance, setting)
        self._levels[side] = distance, setting, usual

    def _profiles(
        self, cells: np.ndarray, cell: float, altitude: np.ndarray, reach: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        slant = self._beyond + altitude.astype(np.float32)[:, None]
        pings = np.arange(len(cells), dtype=np.float32)[:, None]
        return remap(cells, slant / np.float32(cell) - 0.5, pings), slant < reach[:, None] - cell

    def _by_angle_and_range(self, levels: np.ndarray, altitude: np.ndarray) -> np.ndarray:
        """Fitted on some of the sections, and given for all."""
        ranges, angles = np.linspace(0, self._beyond[-1] + altitude.max(), _STEPS), np.linspace(0, np.pi / 2, _ANGLES)
        some = np.s_[:: len(levels) // _MOST_SECTIONS + 1]
        slant, angle = self._slant_and_angle(altitude[some, None])

        def profile(values: np.ndarray, places: np.ndarray, grid: np.ndarray, smoothing: float) -> np.ndarray:
            rows = [np.interp(grid, at, row, np.nan, np.nan) for at, row in zip(places, values)]
            return _smoothed(_upper_median(np.array(rows)), smoothing)

        left, of_angle = levels[some], np.zeros(_ANGLES)
        for _ in range(4):
            by_angle = np.interp(angle, angles, of_angle)
            of_range = profile(left - by_angle, slant, ranges, _RANGE_SMOOTHING_M / ranges[1])
            by_range = np.interp(slant, ranges, of_range)
            if altitude.any():
                of_angle = profile(left - by_range, angle, angles, 1)
            # A stretch that is brighter as a whole says nothing of either.
            left = left - _brightness(left - np.interp(angle, angles, of_angle) - by_range)[:, None]

        usual = np.empty_like(levels)
        for row, (slant, angle) in zip(usual, map(self._slant_and_angle, altitude[:, None])):
            row[:] = np.interp(angle, angles, of_angle) + np.interp(slant, ranges, of_range)
        return usual

    def _slant_and_angle(self, altitude: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        slant = self._beyond + altitude
        return slant, np.arccos(altitude / slant)

    def _add_rest(self, usual: np.ndarray, rest: np.ndarray, distance: np.ndarray, setting: np.ndarray) -> None:
        """Adds to `usual` as much of `rest` as changes slowly."""
        brightness = _brightness(rest)[:, None]
        for own in np.split(np.arange(len(rest)), np.flatnonzero(np.diff(setting)) + 1):
            knots = own[::_EVERY]
            bounds = np.searchsorted(distance[own], np.add.outer(distance[knots], (-_AROUND_M, _AROUND_M)))
            profiles = np.empty((len(knots), _STEPS), np.float32)
            for profile, (first, stop) in zip(profiles, bounds):
                around, shape = own[first:stop], np.zeros(_STEPS)
                if len(own) >= _FEWEST_SECTIONS:  # With fewer, the seabed cannot be told from what lies on it.
                    shape = _smoothed(_upper_median(rest[around] - brightness[around]), _REST_SMOOTHING_M / self._step)
                profile[:] = _upper_median(brightness[around]) + shape.clip(-_MOST_APART, _MOST_APART)
            for step, along in enumerate(gaussian_filter1d(profiles, 1.5, axis=0, mode="nearest").T):
                usual[own, step] += np.interp(own, knots, along)

    def _keep_sides_alike(self) -> None:
        """Beyond a bank there is only noise, which must stay dark and not be raised to the level of seabed."""
        if len(self._levels) < 2:
            return
        near = np.s_[:, : _STEPS // 4]
        for side, other in (tuple(self._levels), tuple(self._levels)[::-1]):
            (places, _, levels), (other_places, _, other_levels) = self._levels[side], self._levels[other]
            floor = other_levels[np.searchsorted(other_places, places).clip(max=len(other_places) - 1)]
            floor += np.median(levels[near] - floor[near]) - _MOST_APART
            np.maximum(levels, floor, out=levels)


def remap(values: np.ndarray, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Interpolates, and holds the last value beyond the edges."""
    columns, rows = (np.ascontiguousarray(each, np.float32) for each in np.broadcast_arrays(columns, rows))
    return cv2.remap(values, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _brightness(sections: np.ndarray) -> np.ndarray:
    parts = np.array_split(sections, len(sections) // _MOST_SECTIONS + 1)
    return np.nan_to_num(np.concatenate([_upper_median(part.T) for part in parts]))


def _upper_median(values: np.ndarray) -> np.ndarray:
    """Of each column, without its NaNs. A quantile above the middle, since shadows are wider than what casts them."""
    counts = np.isfinite(values).sum(axis=0)
    return np.sort(values, axis=0)[np.rint(_QUANTILE * (counts - 1)).clip(0).astype(int), np.arange(len(counts))]


def _smoothed(profile: np.ndarray, width: float) -> np.ndarray:
    known = np.flatnonzero(np.isfinite(profile))
    if not len(known):
        return np.zeros(len(profile))
    return gaussian_filter1d(np.interp(np.arange(len(profile)), known, profile[known]), width, mode="nearest")
