"""Degrees and metres. Points are rows of (east, north)."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..errors import UserError, require

pyproj = require("pyproj", "Positions")
WGS84 = pyproj.Geod(ellps="WGS84")


class LocalFrame(NamedTuple):
    """True distances and bearings from one place."""

    longitude: float
    latitude: float

    def metres(self, longitude: np.ndarray, latitude: np.ndarray) -> np.ndarray:
        bearing, _, distance = WGS84.inv(*self._origin(len(longitude)), longitude, latitude)
        return np.column_stack([np.sin(np.radians(bearing)), np.cos(np.radians(bearing))]) * distance[:, None]

    def degrees(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return WGS84.fwd(*self._origin(len(points)), np.degrees(np.arctan2(*points.T)), np.hypot(*points.T))[:2]

    def _origin(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        return np.full(count, self.longitude), np.full(count, self.latitude)


def parse_crs(name: str) -> Any:
    try:
        crs = pyproj.CRS.from_user_input(name)
    except pyproj.exceptions.CRSError:
        crs = None
    if crs is None or not (crs.is_projected or crs.is_geographic):
        raise UserError(f"{name} is not a map's coordinate system. Give an EPSG code, such as EPSG:32619.")
    return crs


def to_degrees(x: np.ndarray, y: np.ndarray, crs: str) -> tuple[np.ndarray, np.ndarray]:
    return pyproj.Transformer.from_crs(parse_crs(crs), 4326, always_xy=True).transform(x, y)


def from_degrees(crs: str) -> Any:
    return pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform


def utm_zone(longitude: float, latitude: float) -> str:
    return f"EPSG:{(32601 if latitude >= 0 else 32701) + int((longitude + 180) % 360 // 6)}"
