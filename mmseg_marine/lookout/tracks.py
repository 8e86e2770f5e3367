"""Following obstacles from frame to frame. It goes by bearing and depression, which the boat's rolling leaves alone."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from ..imaging.classes import IGNORED
from ..imaging.roles import Role
from ..surface.camera import Perspective
from ..surface.free_range import FreeRange, round_down
from ..surface.obstacles import Obstacle
from ..surface.result import Result

_NEAR_HEIGHTS = 15  # Within this many camera heights, a thing is reported at once.
_SPECK_DEG, _SURE = 3.0, 0.75  # But not a speck of less confidence: ripples give those for a frame or two.
_PERSIST_S, _PERSIST_FRAMES, _PERSIST_FRAMES_AT_MOST = 0.4, 3, 8
_REMEMBERED_S = 1.5
_SPEED_WINDOW_S = 2.0
_GATE_DEG, _TURN_DEG_PER_S = 2.0, 15.0
_MOST_SIGHTINGS = 64


@dataclass
class Track(Obstacle):
    """An obstacle that is followed over time. It has no range beyond the lookout's `max_range_m`.

    Attributes:
        id: The same for as long as it is followed, and never used again.
        closing_speed_mps: How fast its range falls, in metres a second. None until it has been seen three times.
        time_to_contact_s: When its range would reach 0 at that speed. None unless it is clearly closing.
        seen: False where this frame missed it. Its box is then the last one seen, and its position is reckoned.
    """

    id: int = 0
    closing_speed_mps: float | None = None
    time_to_contact_s: float | None = None
    seen: bool = True

    @property
    def caption(self) -> str:
        return ": ".join(filter(None, [f"#{self.id}", super().caption]))


class Sighting(NamedTuple):
    """An obstacle in one frame, in degrees. `is_cut` says that its foot is below the picture or behind the hull."""

    obstacle: Obstacle
    left: float
    right: float
    top: float
    foot: float
    range_m: float
    is_cut: bool

    @property
    def bearing(self) -> float:
        return (self.left + self.right) / 2

    @property
    def may_be_a_ripple(self) -> bool:
        size_deg = math.sqrt(abs((self.right - self.left) * (self.foot - self.top)))
        return size_deg < _SPECK_DEG and self.obstacle.confidence < _SURE


def sightings_in(result: Result, view: Perspective) -> list[Sighting]:
    """The nearest of the result's obstacles, each placed by the nearest point of its lower outline."""
    obstacles = list(result.obstacles or ())[:_MOST_SIGHTINGS]
    if not obstacles:
        return []
    outlines, cuts = zip(*(_lower_outline(result, obstacle) for obstacle in obstacles))
    ends = np.cumsum([len(outline) for outline in outlines])[:-1]
    bearings, depressions = (np.split(angles, ends) for angles in view.angles_of(np.concatenate(outlines)))
    sightings = []
    for obstacle, across, down, is_cut in zip(obstacles, bearings, depressions, cuts, strict=True):
        foot = float(down.max())
        extent = float(across[1:].min()), float(across[1:].max()), float(down[0]), foot
        sightings.append(Sighting(obstacle, *extent, float(view.range_at(foot)), is_cut))
    return sightings


def _lower_outline(result: Result, obstacle: Obstacle) -> tuple[np.ndarray, bool]:
    """Points under the obstacle, after one on top of it; and whether its foot is hidden."""
    left, top, right, bottom = obstacle.box
    height = len(result.mask)
    # The box was found at the network's size, so the full mask may reach a little lower.
    end = min(bottom + math.ceil(height / result.logits.shape[1]), height)
    columns = np.arange(left, max(right, left + 1), max((right - left) // 48, 1)).clip(max=result.mask.shape[1] - 1)
    solid = result.roles.where(np.ascontiguousarray(result.mask[min(top, end - 1) : end, columns]), Role.SOLID)
    rows = end - solid[::-1].argmax(axis=0)
    if solid.any():
        columns, rows = columns[solid.any(axis=0)], rows[solid.any(axis=0)]
    is_cut = rows.max() == height or (result.mask[rows, columns] == IGNORED).any()
    return np.vstack([[(left + right) / 2, top], np.column_stack([columns + 0.5, rows])]), bool(is_cut)


class _Followed:
    def __init__(self, sighting: Sighting, time: float) -> None:
        self.id: int | None = None
        self.first_seen = self.last_seen = time
        self.last, self.range_m = sighting, sighting.range_m
        self.hits, self.misses = 0, 0
        self.swing = 0.0  # Degrees a second.
        self.closing: float | None = None
        self.is_closing = False
        self.passing_m = 0.0
        self.history: deque[tuple[float, float]] = deque(maxlen=120)
        self.see(sighting, time)

    def extent_at(self, time: float) -> tuple[float, float]:
        shift = self.swing * min(time - self.last_seen, _REMEMBERED_S)
        return self.last.left + shift, self.last.right + shift

    def range_at(self, time: float) -> float:
        """By dead reckoning. What is off to one side passes, and comes no nearer than that."""
        if not self.is_closing or self.closing is None:
            return self.range_m
        reckoned = self.range_m - self.closing * (time - self.last_seen)
        return min(max(reckoned, self.range_m / 2, self.passing_m, 0.01), self.range_m)

    def distance_to(self, sighting: Sighting, time: float) -> float | None:
        """None where the sighting cannot be this one."""
        left, right = self.extent_at(time)
        elapsed = min(time - self.last_seen, 0.5)
        apart_across = max(sighting.left - right, left - sighting.right)
        apart_down = max(sighting.top - self.last.foot, self.last.top - sighting.foot)
        # A near thing moves down the picture much faster than a far one.
        foot_gate = _GATE_DEG + max(self.last.foot, sighting.foot) * (0.35 + elapsed)
        moved_down = abs(sighting.foot - self.last.foot)
        if apart_across > _GATE_DEG + _TURN_DEG_PER_S * elapsed or max(moved_down, 2 * apart_down) > foot_gate:
            return None
        return (abs(sighting.left - left) + abs(sighting.right - right)) / 2 + moved_down

    def see(self, sighting: Sighting, time: float) -> None:
        if (elapsed := time - self.last_seen) > 0:
            # Where only one side has moved, the mask has changed shape, and the thing has not swung.
            moved = sorted([sighting.left - self.last.left, sighting.right - self.last.right, 0.0])[1]
            self.swing += (moved / elapsed - self.swing) * min(elapsed / 0.5, 0.7)
        if sighting.is_cut:
            self.range_m = min(sighting.range_m, self.range_at(time))
        else:
            self.range_m = sighting.range_m
            self._measure(sighting, time)
        self.last, self.last_seen = sighting, time
        self.hits, self.misses = self.hits + 1, 0

    def _measure(self, sighting: Sighting, time: float) -> None:
        self.closing, self.is_closing = None, False
        if sighting.range_m == math.inf:
            self.history.clear()
            return
        off_the_bow = max(sighting.left, -sighting.right, 0)
        self.passing_m = sighting.range_m * math.sin(math.radians(min(off_the_bow, 90)))
        self.history.append((time, sighting.range_m))
        while len(self.history) > 4 and time - self.history[0][0] > _SPEED_WINDOW_S:
            self.history.popleft()
        history = np.array(self.history)
        times, ranges = (history - history.mean(axis=0)).T
        if len(times) >= 3 and (spread := times @ times) > 0:
            slope = times @ ranges / spread
            error = math.sqrt(((ranges - slope * times) ** 2).sum() / (len(times) - 2) / spread)
            self.closing, self.is_closing = float(-slope), -slope > max(2 * error, 0.05)

    @property
    def has_persisted(self) -> bool:
        is_old = self.last_seen - self.first_seen >= _PERSIST_S - 1e-6
        return self.hits >= (_PERSIST_FRAMES if is_old else _PERSIST_FRAMES_AT_MOST)

    def is_lost(self, time: float) -> bool:
        if self.id is None:
            return self.misses >= 2
        return self.misses >= 1 and time - self.last_seen > _REMEMBERED_S

    def report(self, time: float) -> Track:
        assert self.id is not None
        obstacle, range_m = self.last.obstacle, self.range_at(time)
        track = Track(
            obstacle.box, obstacle.confidence, sum(self.extent_at(time)) / 2, id=self.id, seen=not self.misses
        )
        if range_m < math.inf:
            track.range_m, track.closing_speed_mps = round_down(range_m), self.closing
            if self.is_closing and self.closing:
                track.time_to_contact_s = range_m / self.closing
        return track


class Tracker:
    def __init__(self, camera_height_m: float) -> None:
        self.near_m = _NEAR_HEIGHTS * camera_height_m
        self._followed: list[_Followed] = []
        self._ids = count(1)
        self._time = -math.inf
        self._free: FreeRange | None = None

    def update(self, sightings: Sequence[Sighting], time: float, free: FreeRange) -> list[Track]:
        """The tracks to report, nearest first. It shortens `free` where one is nearer than the frame shows."""
        if not 0 <= time - self._time <= 4 * _REMEMBERED_S:
            self._followed.clear()
        elif self._free:
            free.keep_near(self._free)
        self._time, self._free = time, free
        sightings = [one._replace(range_m=math.inf) if one.range_m > free.max_range_m else one for one in sightings]
        for followed in self._followed:
            followed.misses += 1
        unmatched = dict(enumerate(sightings))
        for followed, index in self._matches(sightings, time):
            followed.see(unmatched.pop(index), time)
        self._followed = [followed for followed in self._followed if not followed.is_lost(time)]
        self._followed += [_Followed(sighting, time) for sighting in unmatched.values()]

        tracks = []
        for followed in self._followed:
            is_urgent = followed.range_m <= self.near_m and not followed.last.may_be_a_ripple
            if followed.id is None and (is_urgent or followed.has_persisted):
                followed.id = next(self._ids)
            if followed.id is not None:
                tracks.append(track := followed.report(time))
                is_reckoned = followed.has_persisted if followed.misses else followed.last.is_cut
                if is_reckoned and track.range_m is not None:
                    free.block(*followed.extent_at(time), track.range_m)
        return sorted(tracks, key=lambda track: math.inf if track.range_m is None else track.range_m)

    def _matches(self, sightings: Sequence[Sighting], time: float) -> Iterator[tuple[_Followed, int]]:
        """The closest pairs first, and tracks that are reported before those that are not."""
        pairs = [
            (followed.id is None, distance, position, index)
            for position, followed in enumerate(self._followed)
            for index, sighting in enumerate(sightings)
            if (distance := followed.distance_to(sighting, time)) is not None
        ]
        positions, indices = set(), set()
        for _, _, position, index in sorted(pairs):
            if position not in positions and index not in indices:
                positions.add(position)
                indices.add(index)
                yield self._followed[position], index
