"""The area that a survey searched, and the gaps that it left."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..errors import require
from ..outputs import Outputs
from .corrected_log import CorrectedLog
from .gaps import runs
from .geodesy import WGS84
from .geojson import DEGREE_STEP, geometry_of, polygons_in, shapely, unwrapped, wrapped, write_features
from .rasters import Mosaic
from .results import Gap
from .swaths import Swath

features = require("rasterio.features", "Coverage")

COVERAGE = "coverage.geojson"
_STEP_M = 3.0
_TOLERANCE_DEG = 2e-6  # About 0.2 m.
_MOSAIC_CELLS = 1000
_SLIVER_M2 = 2.0
_SIGNS = dict(port=-1, starboard=1)


class Cover(NamedTuple):
    """One line's. Areas are shapely's, in degrees, and are empty where the line has no positions."""

    searched: Any
    gaps: list[tuple[Gap, Any]]


def cover_of(swath: Swath) -> Cover:
    if isinstance(swath, Mosaic):
        return Cover(_area_of_mosaic(swath), [])
    if not isinstance(swath, CorrectedLog):
        return Cover(shapely.MultiPolygon(), [])
    searched = [
        _strip(swath, side, first, reach[first:stop])
        for side, reach in swath.reach.items()
        for first, stop in runs(reach > 0)
    ]
    widths = {side: np.median(reach[reach > 0]) if reach.any() else swath.half for side, reach in swath.reach.items()}
    gaps = []
    for first, stop, gap in swath.gaps:
        sides = [side for side in widths if gap.side in (side, "both")]
        gaps.append((gap, _joined([_strip(swath, side, first, np.full(stop - first, widths[side])) for side in sides])))
    return Cover(_joined(searched), gaps)


def combined(covers: Sequence[Cover]) -> Cover:
    """All lines' together. What another line searched is taken out of each gap."""
    searched = shapely.union_all([cover.searched for cover in covers])
    pieces = shapely.STRtree(polygons_in(searched))

    def unsearched(area: Any) -> Any:
        rest = area - shapely.MultiPolygon(pieces.geometries[pieces.query(area)].tolist())
        return shapely.MultiPolygon([part for part in polygons_in(rest) if square_metres(part) > _SLIVER_M2])

    return Cover(searched, [(gap, unsearched(area)) for cover in covers for gap, area in cover.gaps])


def square_metres(area: Any) -> float:
    rings = [(part.exterior, part.interiors) for part in polygons_in(area)]
    return sum(_inside(outer) - sum(map(_inside, holes)) for outer, holes in rings)


def write_coverage(outputs: Outputs, cover: Cover) -> None:
    areas = [(dict(kind="searched"), cover.searched), *((dict(kind="gap", **g._asdict()), a) for g, a in cover.gaps)]
    listed = [
        dict(type="Feature", geometry=geometry_of(area), properties=dict(facts, area_m2=round(square_metres(area))))
        for facts, area in areas
        if not area.is_empty
    ]
    write_features(outputs, COVERAGE, listed)


def _inside(ring: Any) -> float:
    return abs(WGS84.polygon_area_perimeter(*ring.xy)[0])


def _strip(swath: CorrectedLog, side: str, first: int, reach: np.ndarray) -> list[Any]:
    """Short pieces of one side, from row `first` on. One outline of it all would cross itself in a turn."""
    picks = np.linspace(0, len(reach), int(len(reach) * swath.pixel / _STEP_M) + 2)
    outward = _SIGNS[side] * swath.pixel * reach[picks.astype(int).clip(0, len(reach) - 1)].astype(float)
    # The sides overlap a little, so that no hairline is left between them.
    inner = np.sign(outward) * (swath.unseen_m - swath.pixel)
    near, far = (swath.abeam(first + picks - 0.5, metres) for metres in (inner, outward))
    corners = np.stack([near[:-1], near[1:], far[1:], far[:-1]], axis=1)
    return [shapely.multipoints(unwrapped(piece)).convex_hull for piece in corners if np.isfinite(piece).all()]


def _area_of_mosaic(mosaic: Mosaic) -> Any:
    step = max(mosaic.picture.shape) // _MOSAIC_CELLS + 1
    has_data = mosaic.has_data(np.s_[::step, ::step])

    def in_degrees(corners: np.ndarray) -> np.ndarray:
        return unwrapped(np.column_stack(mosaic.degrees(corners * step - 0.5, None)))

    shapes = [shapely.geometry.shape(shape) for shape, _ in features.shapes(has_data.view(np.uint8), has_data)]
    if not shapes:
        return shapely.MultiPolygon()
    return wrapped(shapely.transform(shapely.MultiPolygon(shapes).simplify(1), in_degrees))


def _joined(strips: list[list[Any]]) -> Any:
    area = shapely.union_all([piece for strip in strips for piece in strip])
    without_hairlines = shapely.set_precision(shapely.set_precision(area, DEGREE_STEP), 0)
    return wrapped(without_hairlines.simplify(_TOLERANCE_DEG))
