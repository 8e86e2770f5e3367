"""All lines' imagery together: one GeoTIFF for each area, and pictures of it in degrees."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from ..outputs import Outputs
from .canvas import IMAGERY, Canvas
from .coverage import square_metres
from .geodesy import WGS84, from_degrees, pyproj, to_degrees, utm_zone
from .geojson import polygons_in, shapely, unwrapped
from .geotiff import geotiff_names
from .grids import Grid, pixel_for, worth
from .lines import Line
from .rasters import opened

MOSAIC = "mosaic.tif"
_APART_M = 2000
_PIXELS, _COARSEST_M = 6 * 10**7, 0.25
_PATCH, _MESH = 1024, 32
_PICTURE = 1024
_NAME = re.compile(r"mosaic(-\d+)?\.tif")


class Area(NamedTuple):
    """Lines that lie together, and their mosaic. `searched` is shapely's, in degrees."""

    name: str
    lines: list[Line]
    searched: Any


class MapPicture(NamedTuple):
    """North up, with edges in degrees. 0 is no data."""

    grey: np.ndarray
    west: float
    south: float
    east: float
    north: float


def areas_of(root: Path, lines: Sequence[Line]) -> list[Area]:
    """The largest area has mosaic.tif, the next mosaic-2.tif, and so on."""
    mapped = [line for line in lines if line.is_mapped and not line.cover.searched.is_empty]
    mapped = [line for line in mapped if (root / geotiff_names(line.stem)[0]).exists()]
    groups = [(group, shapely.union_all([line.cover.searched for line in group])) for group in _groups(mapped)]
    groups.sort(key=lambda group: -square_metres(group[1]))
    return [Area(f"mosaic-{n}.tif" if n > 1 else MOSAIC, *group) for n, group in enumerate(groups, start=1)]


def write_mosaics(outputs: Outputs, areas: Sequence[Area]) -> None:
    for area in areas:
        _write_mosaic(outputs, area)
    for name in set(filter(_NAME.fullmatch, outputs.names)).difference(area.name for area in areas):
        outputs.remove(name)


def overview(path: Path) -> MapPicture:
    """A whole mosaic in one picture."""
    with opened(path) as mosaic:
        (west, south), (east, north), _ = _extent(mosaic)
        return _picture(mosaic, west, south, east, north, _PICTURE * max(mosaic.shape) / sum(mosaic.shape) * 2)


def pictures_of(path: Path, searched: Any, pixels: float) -> Iterator[MapPicture]:
    """A mosaic in squares, which have about so many pixels of data in all."""
    with opened(path) as mosaic:
        (west, _), (_, north), degrees_per_m = _extent(mosaic)
        side = degrees_per_m * _PICTURE * pixel_for(square_metres(searched), mosaic.res[0], np.inf, pixels)

        def in_squares(points: np.ndarray) -> np.ndarray:
            return np.column_stack([(points[:, 0] - west + 180) % 360 - 180, north - points[:, 1]]) / side

        for row, column in _touched(shapely.transform(searched, in_squares)):
            left, top = west + column * side[0], north - row * side[1]
            yield _picture(mosaic, left, top - side[1], left + side[0], top, _PICTURE)


def _groups(lines: Sequence[Line]) -> list[list[Line]]:
    to_space = pyproj.Transformer.from_crs(4979, 4978, always_xy=True).transform
    corners = (shapely.get_coordinates(shapely.segmentize(line.cover.searched, 0.005)) for line in lines)
    trees = [KDTree(np.column_stack(to_space(*points.T, np.zeros(len(points))))) for points in corners]
    groups = DisjointSet(range(len(lines)))
    for one, other in combinations(range(len(lines)), 2):
        if not groups.connected(one, other) and trees[one].count_neighbors(trees[other], _APART_M):
            groups.merge(one, other)
    return [[lines[number] for number in sorted(group)] for group in groups.subsets()]


def _write_mosaic(outputs: Outputs, area: Area) -> None:
    paths = [outputs.root / geotiff_names(line.stem)[0] for line in area.lines]
    crs = utm_zone(*shapely.get_coordinates(area.searched)[0])
    project = from_degrees(crs)

    def in_metres(points: np.ndarray) -> np.ndarray:
        return np.column_stack(project(*points.T))

    pixel = pixel_for(square_metres(area.searched), min(map(_pixel_of, paths)), _COARSEST_M, _PIXELS)
    grid = Grid.around(crs, in_metres(shapely.get_coordinates(area.searched)), 1, pixel)
    with Canvas(grid.shape, IMAGERY, outputs.root) as canvas, Canvas(grid.shape, IMAGERY, outputs.root) as best:
        for line, path in zip(area.lines, paths, strict=True):
            patches = shapely.transform(line.cover.searched, lambda points: grid.pixels(in_metres(points)) / _PATCH)
            track = None
            if line.is_log and line.plan is not None:
                track = shapely.linestrings(in_metres(line.plan)).simplify(1)
            with opened(path) as imagery:
                to_imagery = pyproj.Transformer.from_crs(crs, imagery.crs.to_wkt(), always_xy=True).transform
                for top, left in _touched(patches) * _PATCH:
                    corners = grid.metres(np.array([(0, 0), (_PATCH, 0), (0, _PATCH)]) + np.array([left, top]))
                    grey = resampled(imagery, np.column_stack(to_imagery(*corners.T)), (_PATCH, _PATCH))
                    is_better = grey > 0
                    if len(area.lines) > 1:
                        value = _worth_in(corners, track, line.reach_m)
                        is_better &= value > best.read(left, top, grey.shape)
                        best.paint(left, top, value, is_better)
                    canvas.paint(left, top, grey, is_better)
        canvas.save(outputs, area.name, grid)


def _pixel_of(path: Path) -> float:
    with opened(path) as imagery:
        return imagery.res[0]


def _worth_in(corners: np.ndarray, track: Any, reach_m: float) -> np.ndarray:
    """A mosaic that was an input has no track, and lies under the logs."""
    if track is None:
        return np.ones((_PATCH, _PATCH), np.uint8)
    shares = (np.arange(_MESH) + 0.5) / _MESH
    x, y = np.meshgrid(*(corners[0, axis] + shares * (corners[axis + 1] - corners[0])[axis] for axis in (0, 1)))
    return cv2.resize(worth(shapely.distance(shapely.points(x, y), track) / reach_m), (_PATCH, _PATCH))


def _touched(area: Any) -> np.ndarray:
    """Rows of (row, column) of the squares of side 1 that an area touches."""
    squares: set[tuple[int, int]] = set()
    for part in polygons_in(area):
        left, top, right, bottom = np.floor(part.bounds).astype(int)
        rows, columns = np.mgrid[top : bottom + 1, left : right + 1].reshape(2, -1)
        shapely.prepare(part)
        touches = shapely.intersects(part, shapely.box(columns, rows, columns + 1, rows + 1))
        squares.update(zip(rows[touches].tolist(), columns[touches].tolist()))
    return np.array(sorted(squares), int).reshape(-1, 2)


def _extent(mosaic: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The south-west and the north-east corner in degrees, which may run past 180°, and the degrees in a metre."""
    left, bottom, right, top = mosaic.bounds
    x, y = np.array([(left, left, right, right), (bottom, top, bottom, top)])
    corners = unwrapped(np.column_stack(to_degrees(x, y, mosaic.crs.to_wkt())))
    longitude, latitude = corners.mean(axis=0)
    metres = [WGS84.inv(longitude, latitude, longitude + dx, latitude + dy)[2] for dx, dy in 1e-4 * np.eye(2)]
    return corners.min(axis=0), corners.max(axis=0), 1e-4 / np.array(metres)


def _picture(mosaic: Any, west: float, south: float, east: float, north: float, longest: float) -> MapPicture:
    corners = np.column_stack(from_degrees(mosaic.crs.to_wkt())([west, east, west], [north, north, south]))
    sides = np.linalg.norm(corners[1:] - corners[0], axis=1)
    width, height = np.rint(sides * longest / sides.max()).clip(1).astype(int).tolist()
    return MapPicture(resampled(mosaic, corners, (width, height)), west, south, east, north)


def resampled(source: Any, corners: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The picture whose top left, top right and bottom left corners lie at these places in the source's system."""
    corners = (corners - (source.bounds.left, source.bounds.top)) / (source.res[0], -source.res[1])
    axes = (corners[1:] - corners[0]) / np.array(size)[:, None]
    step = 2 ** int(np.log2(max(float(np.linalg.norm(axes[0])), 1)) + 0.25)  # So that an overview is read.
    extremes = np.vstack([corners, corners[1] + corners[2] - corners[0]]) / step
    limits = np.maximum(np.array([source.width, source.height]) // step, 1)
    low = (np.floor(extremes.min(axis=0)) - 1).clip(0, limits).astype(int)
    high = (np.ceil(extremes.max(axis=0)) + 1).clip(0, limits).astype(int)
    if (high <= low).any():
        return np.zeros(size[::-1], np.uint8)
    (left, top), (right, bottom) = (low * step).tolist(), (high * step).tolist()
    part = source.read(1, window=((top, bottom), (left, right)), out_shape=tuple((high - low)[::-1].tolist()))
    placement = np.column_stack([*axes / step, (corners[0] + axes.sum(axis=0) / 2) / step - low - 0.5])
    means, shares = (
        cv2.warpAffine(values, placement, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        for values in (part, cv2.compare(part, 0, cv2.CMP_GT))
    )
    return cv2.divide(means, shares, scale=255) * (shares > 127)
