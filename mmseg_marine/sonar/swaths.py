"""The grey pictures that a survey searches, and how each kind lies on the earth. Points are rows of (x, y) pixels."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime, timezone
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np

from .echoes import Echoes, outward_columns
from .geodesy import WGS84
from .logs.log import SIDES
from .navigation import LONGEST_DRAWN_M, Track
from .shadows import Heights, shadow_heights

_DEEPEST_M = 11000
_YEAR_2200 = 7.3e9
_PLAN_STEP_M, _HELD_M = 5.0, 1.0


@dataclass
class Swath:
    """A plain picture, with no place and no scale. In the other kinds, which have a `pixel` size, 0 is no data."""

    picture: np.ndarray
    pixel: float | None = None
    notes: list[str] = field(default_factory=list)

    def has_data(self, window: Any) -> np.ndarray:
        part = self.picture[window]
        return part > 0 if self.pixel else np.ones(part.shape, bool)

    @property
    def finest_zoom(self) -> float:
        """How far `view` can zoom in and still show more."""
        return 1.0

    def view(self, left: float, top: float, size: tuple[int, int], zoom: float) -> np.ndarray:
        """A picture for people, of this width and height, with its corner at this point."""
        corner = np.array([left, top])
        (x, y), (right, bottom) = np.array([corner, corner + np.divide(size, zoom) + 2]).clip(0).astype(int)
        part = np.ascontiguousarray(self.picture[y:bottom, x:right])
        shrink = min(zoom, 1)
        shape = np.rint(np.multiply(part.shape[::-1], shrink)).clip(1).astype(int)
        scale = zoom * np.divide(part.shape[::-1], shape)
        placement = np.column_stack([np.diag(scale), (np.array([x, y]) - 0.5 - corner) * zoom + (scale - 1) / 2])
        return cv2.warpAffine(cv2.resize(part, shape.tolist(), interpolation=cv2.INTER_AREA), placement, size)

    def degrees(self, points: np.ndarray, height: float | None) -> tuple[np.ndarray, np.ndarray] | None:
        """Longitudes and latitudes of points that are `height` above the seabed."""
        return None

    def plan(self) -> np.ndarray | None:
        """Rows of (longitude, latitude) that show it on a plan."""
        corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]) * self.picture.shape[::-1]
        edge = self.degrees(corners, None)
        return None if edge is None else np.column_stack(edge)

    def heights_of(self, region: np.ndarray, left: int, top: int) -> Heights:
        return Heights()

    def origin_of(self, x: float, y: float) -> dict[str, Any]:
        """The side, the ping, the time and the seabed's depth."""
        return {}


class PingFacts(NamedTuple):
    """For each ping. `time` is in seconds since 1970, and `depth` is the sonar's. What is unknown is NaN."""

    number: np.ndarray
    time: np.ndarray
    depth: np.ndarray
    altitude: np.ndarray  # 0 where it is unknown.


class Waterfall(Swath):
    """A log's seabed. The track runs down the middle, from the top."""

    pixel: float

    def __init__(
        self, picture: np.ndarray, pixel: float, notes: list[str], *, echoes: Echoes, track: Track, pings: PingFacts
    ) -> None:
        super().__init__(picture, pixel, notes)
        self.echoes, self.track, self.pings, self.altitude = echoes, track, pings, pings.altitude
        self.half = picture.shape[1] // 2

    @property
    def finest_zoom(self) -> float:
        return max(self.pixel / self.echoes.cell, 1)

    def view(self, left: float, top: float, size: tuple[int, int], zoom: float) -> np.ndarray:
        columns, rows = (start + (np.arange(count) + 0.5) / zoom for start, count in zip((left, top), size))
        return self.echoes.on_ground(rows * self.pixel, self.across(columns), self.pixel / zoom)

    def at_rows(self, rows: Any, *per_ping: np.ndarray) -> list[np.ndarray]:
        metres = rows * self.pixel
        metres = metres + np.interp(metres, *self._held_at_jumps)
        return [np.interp(metres, self.track.distance, values) for values in per_ping]

    @cached_property
    def _held_at_jumps(self) -> tuple[np.ndarray, np.ndarray]:
        """Places along the track, and their shifts. The last row before a jump must not be drawn out along it."""
        distance = self.track.distance
        before = np.flatnonzero(np.diff(distance) > LONGEST_DRAWN_M - 0.01)
        start, end = distance[before], distance[before + 1]
        places = np.column_stack([start, start + _HELD_M, end - _HELD_M, end]).ravel()
        return np.r_[0, places], np.r_[0, np.tile([0, -_HELD_M, _HELD_M, 0], len(before))]

    def across(self, columns: Any) -> Any:
        """Metres to starboard."""
        return (columns + 0.5 - self.half) * self.pixel

    def columns_at(self, metres: Any) -> Any:
        """The reverse."""
        return metres / self.pixel + self.half - 0.5

    def abeam(self, rows: np.ndarray, metres: np.ndarray) -> np.ndarray:
        """Rows of (longitude, latitude), so many metres to starboard of the track. NaN without a fix."""
        track = self.track
        longitude, latitude, heading, located = self.at_rows(
            rows, track.longitude, track.latitude, track.heading, track.located
        )
        places = np.column_stack(WGS84.fwd(longitude, latitude, heading + 90, metres)[:2])
        places[located < 1] = np.nan
        return places

    def degrees(self, points: np.ndarray, height: float | None) -> tuple[np.ndarray, np.ndarray] | None:
        (altitude,) = self.at_rows(points[:, 1], self.altitude)
        across = self.across(points[:, 0])
        # What stands above the seabed is nearer to the sonar, and is drawn too close to the track.
        depth = (altitude - (height or 0)).clip(0)
        places = self.abeam(points[:, 1], np.copysign(np.sqrt(across**2 + altitude**2 - depth**2), across))
        return None if np.isnan(places).any() else (places[:, 0], places[:, 1])

    def plan(self) -> np.ndarray | None:
        track, located = self.track, np.flatnonzero(self.track.located)
        if not len(located):
            return None
        pings = located[np.r_[np.unique(track.distance[located] // _PLAN_STEP_M, return_index=True)[1], -1]]
        return np.column_stack([track.longitude[pings], track.latitude[pings]])

    def heights_of(self, region: np.ndarray, left: int, top: int) -> Heights:
        rows, columns = np.nonzero(region)
        is_port = left + columns.mean() < self.half
        outward = self.picture[top : top + len(region), outward_columns("port" if is_port else "starboard", self.half)]
        far_edge = np.full(len(region), -1)
        np.maximum.at(far_edge, rows, self.half - 1 - left - columns if is_port else left + columns - self.half)
        (altitude,) = self.at_rows(top + np.arange(len(region)), self.altitude)
        return shadow_heights(outward, far_edge, altitude, self.pixel)

    def origin_of(self, x: float, y: float) -> dict[str, Any]:
        index = int(np.abs(self.track.distance - y * self.pixel).argmin())
        number, seconds, sonar_depth, altitude = (float(values[index]) for values in self.pings)
        depth = sonar_depth + altitude if altitude and 0 <= sonar_depth < _DEEPEST_M else None
        time = None
        if 0 < seconds < _YEAR_2200:
            moment = datetime.fromtimestamp(round(seconds, 2), timezone.utc)
            time = moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        return dict(side=SIDES[int(self.across(x) > 0)], ping=int(number), time=time, depth_m=depth)
