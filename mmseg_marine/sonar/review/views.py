"""The geometry of the page's waterfall. Points are rows of (x, y) in the pixels that were searched.

A raw view of a log has the same rows, and its columns are slant range where the other's are ground range.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ...errors import UserError
from ..geodesy import WGS84, LocalFrame
from ..rasters import Mosaic
from ..shadows import height_from
from ..swaths import Swath, Waterfall

_AXIS_ROWS = 1500
_METRES_IN_DEGREE = 110_000


class View:
    def __init__(self, swath: Swath, is_raw: bool) -> None:
        self.swath, self.is_raw = swath, is_raw

    def shown(self, points: np.ndarray) -> np.ndarray:
        """Where this view has points of the seabed."""
        return self._moved_outward(points, 1)

    def on_seabed(self, points: np.ndarray) -> np.ndarray:
        """The reverse. A point in the water column falls on the track."""
        return self._moved_outward(points, -1)

    def facts_at(self, point: np.ndarray) -> dict[str, Any]:
        swath, (height, width) = self.swath, self.swath.picture.shape
        if not (-0.5 <= point[0] < width and -0.5 <= point[1] < height):
            return {}
        ((x, y),) = seabed = self.on_seabed(point[None])
        facts: dict[str, Any] = dict(x=round(point[0]), y=round(point[1]))
        if degrees := swath.degrees(seabed, None):
            facts.update(longitude=float(degrees[0][0]), latitude=float(degrees[1][0]))
        if isinstance(swath, Waterfall):
            (altitude,) = swath.at_rows(y, swath.altitude)
            facts.update(swath.origin_of(point[0], y), range_m=abs(swath.across(x)), altitude_m=float(altitude) or None)
        return facts

    def point_at(self, longitude: float, latitude: float, near_row: float | None) -> np.ndarray | None:
        """Where the line passes a place twice, it is the pass nearest to that row, or else the nearest pass."""
        swath = self.swath
        if isinstance(swath, Mosaic):
            return swath.points_at(np.array([(longitude, latitude)]))[0]
        if not isinstance(swath, Waterfall):
            return None
        track, reach = swath.track, swath.half * swath.pixel
        near = np.flatnonzero(np.abs(track.latitude - latitude) < reach / _METRES_IN_DEGREE)
        east, north = -LocalFrame(longitude, latitude).metres(track.longitude[near], track.latitude[near]).T
        heading = np.radians(track.heading[near])
        ahead, abeam = (
            east * np.sin(heading) + north * np.cos(heading),
            east * np.cos(heading) - north * np.sin(heading),
        )
        passes = np.flatnonzero(
            (ahead[:-1] >= 0) & (ahead[1:] < 0) & (np.diff(near) == 1) & (np.abs(abeam[1:]) < reach)
        )
        if not len(passes):
            return None
        share = ahead[passes] / (ahead[passes] - ahead[passes + 1])
        rows = (track.distance[near[passes]] + share * track.jumps[near[passes]]) / swath.pixel
        best = np.abs(abeam[passes] if near_row is None else rows - near_row).argmin()
        return self.shown(np.array([(swath.columns_at(abeam[passes[best]]), rows[best])]))[0]

    def axis(self, top: float, bottom: float) -> list[list[float]]:
        """For a log, rows of (y, the ping's number, the bottom's range in pixels)."""
        if not isinstance(swath := self.swath, Waterfall):
            return []
        rows = swath.track.distance / swath.pixel
        pings = np.unique(np.searchsorted(rows, np.linspace(top, bottom, _AXIS_ROWS)).clip(max=len(rows) - 1))
        columns = rows[pings], swath.pings.number[pings], swath.echoes.nadir[pings] / swath.pixel
        return np.column_stack(columns).round(1).tolist()

    def length(self, points: np.ndarray) -> dict[str, Any]:
        swath, seabed = self.swath, self.on_seabed(points)
        if degrees := swath.degrees(seabed, None):
            return dict(value=WGS84.line_length(*degrees), unit="m")
        pixels = float(np.linalg.norm(np.diff(seabed, axis=0), axis=1).sum())
        if isinstance(swath, Waterfall) and swath.track.to_scale:
            return dict(value=pixels * swath.pixel, unit="m")
        return dict(value=pixels, unit="px")

    def height(self, points: np.ndarray) -> dict[str, Any]:
        """From the two ends of a shadow."""
        if not isinstance(swath := self.swath, Waterfall):
            raise UserError("A height needs the sonar's altitude and track, which only a log has.")
        (altitude,) = swath.at_rows(points[0, 1], swath.altitude)
        start, end = swath.across(self.on_seabed(points)[:, 0])
        if not altitude:
            raise UserError("The sonar's altitude is not known here, so a shadow gives no height.")
        if start * end <= 0:
            raise UserError("Mark the start and the end of one shadow, on the seabed of one side.")
        return dict(value=height_from(float(altitude), *sorted([abs(start), abs(end)])), unit="m")

    def _moved_outward(self, points: np.ndarray, sign: int) -> np.ndarray:
        if not (self.is_raw and isinstance(swath := self.swath, Waterfall)):
            return points
        (nadir,) = swath.at_rows(points[:, 1], swath.echoes.nadir)
        across = swath.across(points[:, 0])
        moved = np.copysign(np.sqrt((across**2 + sign * nadir**2).clip(0)), across)
        return np.column_stack([swath.columns_at(moved), points[:, 1]])
