"""The stretches of a log that show no seabed, and so are not searched."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter

from .logs.log import SIDES, Log, reach_of
from .navigation import Track
from .results import Gap

_BRIDGED_M, _BRIDGED_PINGS = 0.75, 3.5
_ALIKE_M = 1.5
_WIDEST_SPACING_M, _WIDEST_SPACING_OF_RANGE = 3.0, 0.01


class State(IntEnum):
    """Of one side of a ping."""

    USED = 0
    MISSING = 1
    SILENT = 2
    NO_BOTTOM = 3
    TOO_FAST = 4


CAUSES = {
    State.MISSING: "missing pings",
    State.SILENT: "no echo",
    State.NO_BOTTOM: "no bottom",
    State.TOO_FAST: "too fast",
}


class Stretch(NamedTuple):
    """A gap, with the rows of the waterfall that it takes."""

    first: int
    stop: int
    gap: Gap


class Spacing:
    """How far apart a log's pings lie, and so how much of the track each can stand for."""

    def __init__(self, track: Track, reach: np.ndarray) -> None:
        usual = median_filter(np.r_[track.jumps, track.jumps[-1]], 21, mode="mirror")
        self.too_fast = usual > np.maximum(_WIDEST_SPACING_M, _WIDEST_SPACING_OF_RANGE * reach)
        self._distance = track.distance
        self._usual = usual

    def nearest(self, pings: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each place along the track, the nearest of these pings, and whether they show that place.

        A ping or two may be missing. Of any wider space, a ping shows only its own share.
        """
        distance = self._distance[pings]
        following = np.searchsorted(distance, places)
        before, after = (following - 1).clip(0), following.clip(max=len(pings) - 1)
        behind, ahead = np.abs(places - distance[before]), np.abs(distance[after] - places)
        chosen = pings[np.where(behind < ahead, before, after)]
        usual = self._usual[chosen]
        is_bridged = behind + ahead <= np.maximum(_BRIDGED_PINGS * usual, _BRIDGED_M)
        return chosen, is_bridged | (np.minimum(behind, ahead) <= usual / 2)


def find_gaps(
    log: Log, track: Track, states: Mapping[str, np.ndarray], shown: Mapping[str, np.ndarray], pixel: float
) -> list[Stretch]:
    """For each side, `states` has each ping's state, and `shown` whether each row of the waterfall has data."""
    spacing, moving = Spacing(track, reach_of(log.pings)), np.flatnonzero(~track.waiting)
    travelled = np.r_[0, np.cumsum(track.jumps)]
    found = []
    for side, first, stop in _stretches({side: runs(~rows) for side, rows in shown.items()}, _ALIKE_M / pixel):
        ends = np.interp(np.array([first, stop]) * pixel, track.distance, travelled)
        if (length := float(ends[1] - ends[0])) >= _BRIDGED_M / 2:
            nearest, is_near = spacing.nearest(moving, np.arange(first, stop) * pixel)
            own = states[next(iter(states)) if side == "both" else side][nearest]
            cause = State(int(np.bincount(np.where(is_near, own, State.MISSING).clip(State.MISSING)).argmax()))
            numbers = log.pings["number"][nearest[[0, -1]]].astype(int).tolist()
            found.append(Stretch(first, stop, Gap("", CAUSES[cause], side, numbers[0], numbers[1], round(length, 1))))
    return sorted(found)


def _stretches(sides: Mapping[str, list[list[int]]], slack: float) -> Iterator[tuple[str, int, int]]:
    """Runs of rows that are nearly the same on the two sides are one, on `both`."""
    port, starboard = (deque(sides.get(side, ())) for side in SIDES)
    while port or starboard:
        if port and starboard and np.abs(np.subtract(port[0], starboard[0])).max() <= slack:
            rows = *port.popleft(), *starboard.popleft()
            yield "both", min(rows), max(rows)
        else:
            side, queue = (
                ("port", port) if port and (not starboard or port[0] < starboard[0]) else ("starboard", starboard)
            )
            first, stop = queue.popleft()
            yield side, first, stop


def runs(flags: np.ndarray) -> list[list[int]]:
    """The first index and the stop of each run of True."""
    return np.flatnonzero(np.diff(flags.astype(np.int8), prepend=0, append=0)).reshape(-1, 2).tolist()
