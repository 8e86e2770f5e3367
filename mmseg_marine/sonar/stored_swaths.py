"""A searched line as a swath again, from the survey's own files. Only the pixels that are asked for are read."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import UserError
from .echoes import Echoes
from .gaps import Spacing
from .geotiff import geotiff_names
from .grids import Grid
from .lines import Line
from .logs.log import SIDES
from .navigation import Track
from .rasters import Mosaic, opened, rasterio
from .swaths import PingFacts, Swath, Waterfall
from .tone import AS_SEARCHED, for_model
from .waterfall_files import waterfall_names

_NARROWEST = 8


def own_file(root: Path, name: str) -> Path:
    """A survey may come from a stranger, so a link in it is not followed out of it."""
    path = root / name
    if not (path.is_file() and path.resolve().is_relative_to(root.resolve())):
        raise UserError(f"{path} is missing. Run `mmseg-marine survey` again, on the same inputs, to have it made.")
    return path


@contextmanager
def own_raster(path: Path) -> Iterator[Any]:
    # Without the files beside it, which could point GDAL at any other.
    with rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR"), opened(path) as raster:
        yield raster


class StoredSwath:
    """`at(0)` is the swath as it was searched. Each further level has half its samples each way."""

    def __init__(self, root: Path, line: Line) -> None:
        self.line = line
        echoes, chances, pings = waterfall_names(line.stem)
        self._path = own_file(root, geotiff_names(line.stem)[0] if line.is_mapped and not line.is_log else echoes)
        with own_raster(own_file(root, chances)) as raster:
            self.shape: tuple[int, int] = raster.shape
        with own_raster(self._path) as raster:
            self._samples, crs, transform = raster.shape, raster.crs, raster.transform
        self._grid = crs and Grid(crs.to_string(), transform.c, transform.f, transform.a, self.shape)
        self._pings = _read_pings(own_file(root, pings), self._samples[0]) if line.is_log else {}
        self.coarsest_level = max(int(np.log2(min(self._samples) / _NARROWEST)), 0)
        self._levels: dict[int, Swath] = {}

    def at(self, level: int) -> Swath:
        """A log keeps the pixels that were searched at every level. Those of any other swath are the level's own."""
        if level not in self._levels:
            samples: Any = _Samples(self._path, self._samples, level)
            if self.line.is_log:
                self._levels[level] = self._waterfall(samples, 2**level)
            elif self._grid:
                samples.tone = AS_SEARCHED
                grid = self._grid._replace(pixel=self._grid.pixel * 2**level, shape=samples.shape)
                self._levels[level] = Mosaic(samples, grid, [])
            else:
                self._levels[level] = Swath(samples)
        return self._levels[level]

    def _waterfall(self, samples: Any, step: int) -> Waterfall:
        assert self.line.pixel_m and self.line.cell_m
        rows = (np.arange(samples.shape[0]) * step + step // 2).clip(max=self._samples[0] - 1)
        pings = {name: values[rows] for name, values in self._pings.items()}
        distance, located = pings["distance_m"], np.isfinite(pings["latitude"])
        jumps, to_scale = np.diff(distance), bool(self.line.is_to_scale or located.any())
        waiting = np.r_[False, jumps == 0]
        track = Track(distance, pings["longitude"], pings["latitude"], pings["heading_deg"], located, waiting, jumps)
        track.to_scale = to_scale
        reach = {side: pings[f"{side}_range_m"] for side in SIDES}
        spacing = Spacing(track, np.maximum(*reach.values()))
        echoes = Echoes(samples, self.line.cell_m * step, distance, pings["nadir_m"], reach, spacing)
        picture: Any = _Seabed(echoes, self.shape, self.line.pixel_m)
        facts = PingFacts(pings["ping"], pings["time_s"], pings["sonar_depth_m"], pings["altitude_m"])
        return Waterfall(picture, self.line.pixel_m, [], echoes=echoes, track=track, pings=facts)


def _read_pings(path: Path, count: int) -> dict[str, np.ndarray]:
    try:
        with path.open(encoding="utf-8") as file:
            names = file.readline().strip().split(",")
            pings = dict(zip(names, np.loadtxt(file, delimiter=",", ndmin=2).reshape(count, len(names)).T))
        for name in ("longitude", "heading_deg"):
            known = np.isfinite(pings[name])
            pings[name][known] = np.unwrap(pings[name][known], period=360)
    except (ValueError, KeyError) as error:
        raise UserError(f"{path} is damaged. Delete it, and run `mmseg-marine survey` again.") from error
    return pings


def _indices(key: Any, shape: tuple[int, ...]) -> list[np.ndarray]:
    return [np.arange(*part.indices(side)) if isinstance(part, slice) else part for part, side in zip(key, shape)]


class _Samples:
    """Stands in for an array, for indexing by rows and columns."""

    def __init__(self, path: Path, shape: tuple[int, int], level: int) -> None:
        self._path, self._full, self._step = path, shape, 2**level
        self.shape = tuple(-(-side // self._step) for side in shape)
        self.tone = np.arange(256, dtype=np.uint8)

    def __getitem__(self, key: Any) -> np.ndarray:
        rows, columns = _indices(key, self.shape)
        if not (len(rows) and len(columns)):
            return np.zeros((len(rows), len(columns)), np.uint8)
        spans = [(int(part.min()), int(part.max()) + 1) for part in (rows, columns)]
        window = [(start * self._step, min(stop * self._step, side)) for (start, stop), side in zip(spans, self._full)]
        with own_raster(self._path) as raster:
            part = raster.read(1, window=tuple(window), out_shape=tuple(stop - start for start, stop in spans))
        return self.tone[part[rows - rows.min()].take(columns - columns.min(), axis=1)]


class _Seabed:
    """Stands in for a log's picture as the model saw it, for slicing."""

    def __init__(self, echoes: Echoes, shape: tuple[int, int], pixel: float) -> None:
        self._echoes, self.shape, self._pixel = echoes, shape, pixel

    def __getitem__(self, key: Any) -> np.ndarray:
        rows, columns = _indices(key, self.shape)
        if not (len(rows) and len(columns)):
            return np.zeros((len(rows), len(columns)), np.uint8)
        across = (np.sort(columns) + 0.5 - self.shape[1] // 2) * self._pixel
        seabed = self._echoes.on_ground(rows * self._pixel, across, self._pixel, for_model)
        return seabed.take(columns - columns.min(), axis=1)
