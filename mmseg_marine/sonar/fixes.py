"""From a log's fixes to a path, and the pings for which that path is no more than a guess."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .clock import Clock

Degrees = tuple[np.ndarray, np.ndarray]

_FITTED_S = 10.0
_LONGEST_BRIDGED_S, _LONGEST_RECKONED_S = 30.0, 10.0
_BRIEF_S = 5.0
_MOST_ASTRAY_M = 10.0


def fresh_fixes(given: Degrees, clock: Clock) -> np.ndarray:
    """The pings at which a new fix arrived. A repeated fix is an old one, so only its first ping has it right."""
    known = np.flatnonzero(np.isfinite(given[0]))
    fixes = known[np.any([np.diff(values[known], prepend=np.inf) != 0 for values in given], axis=0)]
    if len(fixes) < len(known) / 2:
        # The first ping after missing ones holds a fix that may have arrived at any time before it.
        follows_gap = np.r_[False, clock.intervals > 3 * np.median(clock.intervals)][fixes]
        fixes = fixes if follows_gap.mean() > 0.5 else fixes[~follows_gap]
    if len(fixes) > 1:
        overdue = max(3 * np.median(np.diff(clock.seconds[fixes])), _BRIEF_S)
        if clock.seconds[known[-1]] - clock.seconds[fixes[-1]] > overdue:  # The boat has stopped.
            return np.append(fixes, known[-1])
    return fixes


class Fixes(NamedTuple):
    """Seconds, and rows of metres east and north."""

    times: np.ndarray
    points: np.ndarray

    def path(self, seconds: np.ndarray) -> np.ndarray:
        """Straight between fixes, and straight on beyond the first and the last."""
        path = np.column_stack([np.interp(seconds, self.times, axis) for axis in self.points.T])
        path += np.outer(np.minimum(seconds - self.times[0], 0), self._velocity_from(0))
        return path + np.outer(np.maximum(seconds - self.times[-1], 0), self._velocity_until(len(self.times) - 1))

    def are_near(self, seconds: np.ndarray) -> np.ndarray:
        after = np.searchsorted(self.times, seconds).clip(1, len(self.times) - 1)
        return np.abs(self.times[[after - 1, after]] - seconds).min(axis=0) <= _LONGEST_BRIDGED_S

    def adrift(self, clock: Clock, is_blind: np.ndarray) -> np.ndarray:
        """The pings far beyond the ends, and those of an outage in which the boat turned, stopped or set off.

        `is_blind` marks the pings that would not show it if the boat moved.
        """
        seconds = clock.seconds
        adrift = np.abs(seconds - seconds.clip(self.times[0], self.times[-1])) > _LONGEST_RECKONED_S
        for before in np.flatnonzero(np.diff(self.times) > _BRIEF_S).tolist():
            first, stop = np.searchsorted(seconds, self.times[before : before + 2], side="right")
            # A pause in the recording is no outage.
            blind_s = (np.diff(seconds[first:stop]).clip(max=1) * is_blind[first:stop][:-1]).sum()
            if blind_s > _BRIEF_S and self._astray_m(before) > _MOST_ASTRAY_M:
                adrift[first:stop] = True
        return adrift

    def _astray_m(self, before: int) -> float:
        """How far a smooth path between this fix and the next may lie from the straight one."""
        duration = self.times[before + 1] - self.times[before]
        straight = (self.points[before + 1] - self.points[before]) / duration
        ends = np.array([self._velocity_until(before), self._velocity_from(before + 1)])
        return float(np.linalg.norm(ends - straight, axis=1).max() * duration / 4)

    def _velocity_from(self, fix: int) -> np.ndarray:
        stop = int(np.searchsorted(self.times, self.times[fix] + _FITTED_S))
        return self._velocity(min(fix, len(self.times) - 2), max(stop, fix + 2))

    def _velocity_until(self, fix: int) -> np.ndarray:
        first = int(np.searchsorted(self.times, self.times[fix] - _FITTED_S))
        return self._velocity(max(min(first, fix - 1), 0), max(fix + 1, 2))

    def _velocity(self, first: int, stop: int) -> np.ndarray:
        """Fitted, since two fixes that are rounded to a metre say little."""
        return np.polyfit(self.times[first:stop] - self.times[first], self.points[first:stop], 1)[0]
