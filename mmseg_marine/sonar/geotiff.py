"""A swath and its mask laid on the map, as two GeoTIFFs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from ..outputs import Outputs
from ..parallel import map_in_threads
from .canvas import IMAGERY, MASK, Canvas
from .gain import remap
from .gaps import runs
from .geodesy import from_degrees, utm_zone
from .grids import Grid, pixel_for, worth
from .rasters import Mosaic
from .regions import MARKED
from .swaths import Swath, Waterfall
from .tone import AS_SHOWN

_ROWS = 768
_LINE_PIXELS = 2 * 10**7
_COARSEST_M = 5.0
_MOST_TURN_DEG = 25
_MESH = 8


class _Patch(NamedTuple):
    """With its place on the map, in pixels."""

    left: int
    top: int
    grey: np.ndarray
    marked: np.ndarray
    worth: np.ndarray


def geotiff_names(stem: str) -> list[str]:
    return [f"imagery/{stem}.tif", f"masks/{stem}.tif"]


def write_geotiffs(outputs: Outputs, stem: str, swath: Swath, chances: np.ndarray) -> bool:
    """Returns False, and writes nothing, for a swath that has no place."""
    if isinstance(swath, Mosaic):
        grid, patches = swath.grid, _strips(swath, chances)
    elif isinstance(swath, Waterfall) and swath.track.located.any():
        grid = _grid_for(swath)
        patches = _draped(swath, chances, grid)
        if grid.pixel > _COARSEST_M:
            swath.notes.append("Its positions spread too far for one GeoTIFF, so none is written.")
            return False
    else:
        return False
    imagery, mask, best = (Canvas(grid.shape, kind, outputs.root) for kind in (IMAGERY, MASK, IMAGERY))
    with imagery, mask, best:
        for left, top, grey, marked, value in patches:
            seen = grey > 0
            is_better = seen & (value > best.read(left, top, seen.shape))
            imagery.paint(left, top, grey, is_better)
            best.paint(left, top, value, is_better)
            mask.paint(left, top, marked | (mask.read(left, top, seen.shape) == 1), seen)
        for canvas, name in zip((imagery, mask), geotiff_names(stem)):
            canvas.save(outputs, name, grid)
    return True


def _strips(mosaic: Mosaic, chances: np.ndarray) -> Iterator[_Patch]:
    for top in range(0, len(chances), _ROWS):
        grey = cv2.LUT(mosaic.picture[top : top + _ROWS], AS_SHOWN)
        yield _Patch(0, top, grey, (chances[top : top + _ROWS] >= MARKED).view(np.uint8), np.ones_like(grey))


def _grid_for(swath: Waterfall) -> Grid:
    """A pixel is as fine as a sample. A long line gets larger ones, but never fewer than it has samples."""
    track, cell = swath.track, swath.echoes.cell
    ping_m = np.median(track.jumps[track.jumps > 0]) if track.jumps.any() else cell
    coarsest = min(np.sqrt(cell * ping_m), max(swath.pixel, cell))
    pixel = pixel_for(swath.picture.size * swath.pixel**2, cell, coarsest, _LINE_PIXELS)
    longitude, latitude = track.longitude[track.located], track.latitude[track.located]
    crs = utm_zone(longitude[0], latitude[0])
    points = np.column_stack(from_degrees(crs)(longitude, latitude))
    return Grid.around(crs, points[np.isfinite(points).all(axis=1)], 1.05 * swath.half * swath.pixel, pixel)


def _draped(swath: Waterfall, chances: np.ndarray, grid: Grid) -> Iterator[_Patch]:
    """Short pieces of the waterfall, each laid along its own part of the track."""
    zoom = swath.pixel / grid.pixel
    rows, half = np.arange(int(len(chances) * zoom) + 1), int(swath.half * zoom) + 1
    project = from_degrees(grid.crs)
    with np.errstate(invalid="ignore"):
        middles, beside = (
            grid.pixels(np.column_stack(project(*swath.abeam(rows / zoom, np.full(len(rows), metres)).T)))
            for metres in (0.0, grid.pixel)
        )
        outward = beside - middles
        steps = np.linalg.norm(np.diff(middles, axis=0), axis=1)
    across = (np.arange(-half, half) + 0.5) * grid.pixel
    worths = worth(np.abs(across) / across[-1])[None]

    def drape(piece: tuple[int, int]) -> _Patch:
        first, last = piece
        grey = swath.echoes.on_ground(rows[first : last + 1] * grid.pixel, across, grid.pixel)
        left, top, x, y = _places_in_piece(middles[first : last + 1], outward[first : last + 1], half)
        value = cv2.remap(worths * (grey > 0), x, y, cv2.INTER_NEAREST)
        above = min(int(first / zoom), len(chances) - 1)
        marks = (chances[above : int(last / zoom) + 2] >= MARKED).view(np.uint8)
        marked = np.zeros_like(value)
        if marks.any():
            marked = remap(marks, (x + (0.5 - half)) / zoom + (swath.half - 0.5), (y + first) / zoom - above)
        # Half of a slanting patch lies outside the piece. A black border is quick there, so the edges are padded.
        padded = cv2.copyMakeBorder(grey, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
        return _Patch(left, top, cv2.remap(padded, x + 1, y + 1, cv2.INTER_LINEAR) * (value > 0), marked, value)

    # A jump in the track ends a piece, which would otherwise have to span it.
    stretches = runs((steps < 4) & (np.abs(outward[1:]) < 2).all(axis=1))
    yield from map_in_threads(drape, [piece for run in stretches for piece in _pieces(outward, *run)], workers=2)


def _pieces(outward: np.ndarray, start: int, stop: int) -> Iterator[tuple[int, int]]:
    """First and last rows. A piece begins on the last row of the one before, and is nearly straight."""
    while start < stop:
        ahead = outward[start : min(start + _ROWS, stop) + 1]
        is_straight = ahead @ ahead[0] > np.cos(np.radians(_MOST_TURN_DEG)) * (ahead[0] @ ahead[0])
        end = start + max(len(ahead) - 1 if is_straight.all() else int(is_straight.argmin()), 1)
        yield start, end
        start = end


def _places_in_piece(middles: np.ndarray, outward: np.ndarray, half: int) -> tuple[int, int, np.ndarray, np.ndarray]:
    """The corner of the piece on the map, and for each pixel from there its column and its row in the piece."""
    edges = np.concatenate([middles - half * outward, middles + half * outward])
    left, top = np.floor(edges.min(axis=0)).astype(int).tolist()
    width, height = ((np.ptp(edges, axis=0) + 2) // _MESH + 1).astype(int).tolist()
    # As complex numbers, a place divided by a row's step to starboard is so far across, and so far astern.
    centres, steps = middles @ (1, 1j), outward @ (1, 1j)
    mesh = (
        left
        + (np.arange(-1, width + 1) + 0.5) * _MESH
        + 1j * (top + (np.arange(-1, height + 1)[:, None] + 0.5) * _MESH)
    )

    def seen_from(rows: np.ndarray) -> np.ndarray:
        return (mesh - centres[rows]) / steps[rows]

    # Bisection finds the two rows between which each place passes abeam, however the heading wavers.
    low, high = np.zeros(mesh.shape, int), np.full(mesh.shape, len(middles) - 1)
    for _ in range(len(middles).bit_length()):
        middle = (low + high) // 2
        is_ahead = seen_from(middle).imag < 0
        low, high = np.where(is_ahead, middle, low), np.where(is_ahead | (high - low < 2), high, middle)
    before, after = seen_from(low), seen_from(high)
    is_between = (before.imag < 0) & (after.imag >= 0)
    share = np.where(is_between, before.imag / np.where(is_between, before.imag - after.imag, 1), after.imag < 0)
    place = before + share * (after - before)
    size = (width + 2) * _MESH, (height + 2) * _MESH
    columns, rows = (
        cv2.resize(values.astype(np.float32), size)[_MESH:-_MESH, _MESH:-_MESH]
        for values in (place.real + half - 0.5, low + share * (high - low) - place.imag)
    )
    return left, top, columns, rows
