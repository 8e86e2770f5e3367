"""The grey pictures that a survey searches, and how each kind lies on the earth. Points are rows of (x, y) pixels."""

from __future__ import annotations

import mmap
import tempfile
from dataclasses import dataclass, field
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import UserError
from .correction import correct
from .geodesy import WGS84
from .navigation import Track
from .shadows import shadow_height
from .xtf import SIDES, XtfLog

MOST_PIXELS = 2 * 10**9
_WIDEST = 30000


class _OnDisk(np.memmap):
    """Gives its pages back before each access. Those of a plain memory map stay in memory once touched."""

    def __getitem__(self, key: Any) -> Any:  # numpy assigns to a slice through this too.
        if isinstance(self.base, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            self.base.madvise(mmap.MADV_DONTNEED)
        return np.asarray(self)[key]


def scratch_raster(shape: tuple[int, ...], folder: Path, name: object) -> np.ndarray:
    """Zeros on disk, so that a long line needs no more memory than a short one."""
    height, width = shape
    if height * width > MOST_PIXELS:
        raise UserError(f"{name} would be {width}×{height} pixels, and the limit is 2 billion. Raise --pixel.")
    with tempfile.TemporaryFile(dir=folder) as file:
        return _OnDisk(file, np.uint8, "w+", shape=(height, width))


@dataclass
class Swath:
    """A plain picture, with no place and no scale."""

    picture: np.ndarray
    pixel: float | None = None
    notes: list[str] = field(default_factory=list)

    def degrees(self, points: np.ndarray, height: float | None) -> tuple[np.ndarray, np.ndarray] | None:
        """Longitudes and latitudes of points that are `height` above the seabed."""
        return None

    def height_of(self, region: np.ndarray, left: int, top: int) -> float | None:
        return None

    def origin_of(self, x: float, y: float) -> dict[str, Any]:
        """The side, the ping and the time."""
        return {}


class Waterfall(Swath):
    """A corrected log. The track runs down the middle, from the top."""

    pixel: float

    def __init__(self, log: XtfLog, track: Track, pixel: float, scratch: Path) -> None:
        reach = max(float(np.percentile(log.pings[f"{side}_range"], 99.5)) for side in SIDES)
        self.half = int(reach / pixel) + 1
        if 2 * self.half > _WIDEST:
            raise UserError(
                f"{log.path} has a range of {reach:.0f} m, too wide for pixels of {pixel} m. Raise --pixel."
            )
        picture = scratch_raster((int(track.distance[-1] / pixel) + 1, 2 * self.half), scratch, log.path)
        self.log, self.track = log, track
        self.altitude, notes = correct(log, track.distance, pixel, picture)
        super().__init__(picture, pixel, [*track.notes, *notes])

    def at_rows(self, rows: Any, *per_ping: np.ndarray) -> list[np.ndarray]:
        return [np.interp(rows * self.pixel, self.track.distance, values) for values in per_ping]

    def across(self, columns: Any) -> Any:
        """Metres to starboard."""
        return (columns + 0.5 - self.half) * self.pixel

    def degrees(self, points: np.ndarray, height: float | None) -> tuple[np.ndarray, np.ndarray] | None:
        track = self.track
        values = track.longitude, track.latitude, track.heading, track.located, self.altitude
        longitude, latitude, heading, located, altitude = self.at_rows(points[:, 1], *values)
        if (located < 1).any():
            return None
        across = self.across(points[:, 0])
        # What stands above the seabed is nearer to the sonar, and is drawn too close to the track.
        depth = (altitude - (height or 0)).clip(0)
        across = np.copysign(np.sqrt(across**2 + altitude**2 - depth**2), across)
        return WGS84.fwd(longitude, latitude, heading + 90, across)[:2]

    def height_of(self, region: np.ndarray, left: int, top: int) -> float | None:
        rows, columns = np.nonzero(region)
        is_port = left + columns.mean() < self.half
        outward = self.picture[top : top + len(region), np.s_[self.half - 1 :: -1] if is_port else np.s_[self.half :]]
        far_edge = np.full(len(region), -1)
        np.maximum.at(far_edge, rows, self.half - 1 - left - columns if is_port else left + columns - self.half)
        (altitude,) = self.at_rows(top + np.arange(len(region)), self.altitude)
        return shadow_height(outward, far_edge, altitude, self.pixel)

    def origin_of(self, x: float, y: float) -> dict[str, Any]:
        ping = self.log.pings[round(float(*self.at_rows(y, np.arange(len(self.log.pings)))))]
        moment = None if np.isnan(ping["time"]) else datetime.fromtimestamp(round(ping["time"], 2), timezone.utc)
        time = moment and moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        return dict(side=SIDES[int(self.across(x) > 0)], ping=int(ping["number"]), time=time)
