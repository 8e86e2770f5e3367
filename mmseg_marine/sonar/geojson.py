"""Areas in degrees, as GeoJSON wants them: anticlockwise, and cut at 180° of longitude."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..errors import require
from ..outputs import Outputs

shapely = require("shapely", "Outlines and coverage")
_polygon = require("shapely.geometry.polygon", "Outlines and coverage")

DEGREE_STEP = 1e-7


def unwrapped(points: np.ndarray) -> np.ndarray:
    """Rows of (longitude, latitude), with longitudes that run on past 180° from the first."""
    # Whole turns are taken off, and nothing is rounded, so that shapes which share a corner still do.
    return np.column_stack([points[:, 0] - 360 * np.rint((points[:, 0] - points[0, 0]) / 360), points[:, 1]])


def wrapped(area: Any) -> Any:
    """A valid MultiPolygon within ±180°, from any shape whose longitudes may run past them."""
    area = shapely.make_valid(area)
    parts = []
    for shift in (-360, 0, 360):
        part = shapely.intersection(area, shapely.box(shift - 180, -90, shift + 180, 90))
        parts += polygons_in(shapely.transform(part, lambda points, shift=shift: points - (shift, 0)))
    return shapely.MultiPolygon(parts)


def polygons_in(shape: Any) -> list[Any]:
    parts = shapely.get_parts(shapely.get_parts(shape))
    return [part for part in parts if part.geom_type == "Polygon" and not part.is_empty]


def geometry_of(area: Any) -> dict[str, Any] | None:
    rounded = shapely.transform(shapely.set_precision(wrapped(area), DEGREE_STEP), lambda points: points.round(7))
    parts = [_polygon.orient(part) for part in polygons_in(rounded)]
    if not parts:
        return None
    return (parts[0] if len(parts) == 1 else shapely.MultiPolygon(parts)).__geo_interface__


def write_features(outputs: Outputs, name: str, features: Sequence[dict[str, Any]]) -> None:
    """A feature on each line."""
    lines = ",\n".join(map(json.dumps, features))
    outputs.write_text(name, f'{{"type": "FeatureCollection", "features": [\n{lines}\n]}}\n')
