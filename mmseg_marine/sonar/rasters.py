"""GeoTIFF mosaics and plain pictures, as swaths."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from scipy import ndimage

from ..errors import UserError, require
from ..imaging.images import read_stored, turn_upright
from .canvas import IMAGERY, KIND_TAG
from .disk import MOST_PIXELS, scratch_raster
from .geodesy import from_degrees, to_degrees, utm_zone
from .grids import Grid
from .swaths import Swath
from .tone import AS_SEARCHED, SEABED_LEVEL

rasterio = require("rasterio", "GeoTIFF")
vrt = require("rasterio.vrt", "GeoTIFF")

_GDAL_CACHE = 2**27
_TIFF = (".tif", ".tiff")
_STRIP_PIXELS = 2**23
_SAMPLE_SIDE, _COARSE_SIDE = 1024, 4096
_LARGEST_SHADOW_M2, _NOTABLE_SHADOW_M2 = 1500, 200
_NO_PLACE = "It has no coordinate system, so its contacts have pixel positions only."
_opening = threading.Lock()  # All threads share the filters of warnings.


class Mosaic(Swath):
    """North up, in the UTM zone of its middle."""

    def __init__(self, picture: np.ndarray, grid: Grid, notes: list[str]) -> None:
        super().__init__(picture, grid.pixel, notes)
        self.grid = grid

    def degrees(self, points: np.ndarray, height: float | None) -> tuple[np.ndarray, np.ndarray]:
        x, y = self.grid.metres(points + 0.5).T
        return to_degrees(x, y, self.grid.crs)

    def points_at(self, degrees: np.ndarray) -> np.ndarray:
        """The reverse, from rows of (longitude, latitude)."""
        return self.grid.pixels(np.column_stack(from_degrees(self.grid.crs)(*degrees.T))) - 0.5


def files_of_raster(path: Path) -> list[Path]:
    """With the files beside it from which GDAL takes a place or a mask."""
    beside = [path.with_suffix(suffix) for suffix in (".tfw", ".tifw", ".wld")]
    beside += [path.with_name(path.name + ending) for ending in (".aux.xml", ".msk")]
    return [path, *filter(Path.is_file, beside)]


def read_raster(path: Path, pixel: float, scratch: Path) -> Swath:
    if path.suffix.lower() in _TIFF:
        with opened(path) as source:
            if source.tags().get(KIND_TAG, IMAGERY) != IMAGERY:
                raise UserError(f"{path} is a mask that a survey wrote, and not sonar imagery. Leave it out.")
            if source.crs and (source.crs.is_projected or source.crs.is_geographic):
                return _mosaic(source, pixel, scratch, path)
            if source.dtypes[0] != "uint8" and source.width * source.height <= MOST_PIXELS / 10:
                return _deep_picture(_amplitudes(source, source), path)
    stored = read_stored(path)
    pixels = turn_upright(stored.pixels, stored.orientation)
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim == 3 else pixels
    return Swath(grey, notes=[_NO_PLACE]) if grey.dtype == np.uint8 else _deep_picture(grey, path)


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    try:
        with rasterio.Env(GDAL_CACHEMAX=_GDAL_CACHE):
            with _opening, warnings.catch_warnings():
                warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
                # Only this driver: a VRT that is named like a TIFF could point at other files, or at the network.
                source = rasterio.open(path.absolute(), driver="GTiff")
            with source:
                yield source
    except rasterio.errors.RasterioError as error:
        raise UserError(f"{path} cannot be read as a TIFF ({error.__cause__ or error}).") from error


def _deep_picture(amplitudes: np.ndarray, path: Path) -> Swath:
    """More than 8 bits say nothing of how bright the seabed should be."""
    sample = amplitudes[:: len(amplitudes) // _SAMPLE_SIDE + 1]
    gain = _gain(sample[sample != _filler(sample)], path)
    return Swath(np.nan_to_num(amplitudes * np.float32(gain)).clip(0, 255).astype(np.uint8), notes=[_NO_PLACE])


def _mosaic(source: Any, pixel: float, scratch: Path, path: Path) -> Mosaic:
    grid, native_pixel = _grid(source, pixel, path)
    height, width = grid["height"], grid["width"]
    picture = scratch_raster((height, width), scratch, path)
    sample = _amplitudes(source, source, out_shape=tuple(min(side, _SAMPLE_SIDE) for side in source.shape))
    is_masked = rasterio.enums.MaskFlags.all_valid not in source.mask_flag_enums[0]
    filler = None if is_masked else _filler(sample)
    is_own = source.tags().get(KIND_TAG) == IMAGERY
    gain = 1.0 if is_own else _gain(sample[sample != filler], path)
    is_plain = source.colorinterp[0] != rasterio.enums.ColorInterp.palette
    # Averaging would blur a picture that is at the right scale already, and mix a palette's indices.
    is_finer = is_plain and native_pixel < 0.99 * grid["transform"].a
    grid.update(resampling=rasterio.enums.Resampling["average" if is_finer else "nearest"])
    if source.crs.is_geographic and max(abs(source.bounds.left), abs(source.bounds.right)) > 180:
        middle = (source.bounds.left + source.bounds.right) / 2
        grid.update(src_crs=f"{source.crs.to_proj4()} +lon_wrap={middle}")
    if filler is not None and is_plain:
        grid.update(src_nodata=filler, nodata=filler)
    zero_is_data = bool(filler) or (is_masked and source.nodata != 0)
    if zero_is_data and source.nodata is None and filler is None and source.count in (1, 3):
        grid.update(add_alpha=True)  # A mask of its own is carried through the warp only by an alpha band.
    with vrt.WarpedVRT(source, **grid) as warped:
        rows = max(_STRIP_PIXELS // width, 1)
        for top in range(0, height, rows):
            strip = _amplitudes(source, warped, window=((top, min(top + rows, height)), (0, width)))
            has_data = (strip >= 0 if zero_is_data else strip > 0) & (strip != filler)
            grey = np.where(has_data, np.rint(strip.clip(0, 256 / gain) * gain).clip(1, 255), 0).astype(np.uint8)
            picture[top : top + rows] = AS_SEARCHED[grey] if is_own else grey
    notes = [f"Its border has the value {filler:g}, which is taken for no data."] if filler else []
    if (
        not (zero_is_data or is_own)
        and (largest := _restore_shadows(picture, grid["transform"].a)) > _NOTABLE_SHADOW_M2
    ):
        notes.append(f"Black patches of up to {largest:.0f} m² within it are taken for shadows, and count as searched.")
    transform = grid["transform"]
    return Mosaic(picture, Grid(grid["crs"], transform.c, transform.f, transform.a, (height, width)), notes)


def _grid(source: Any, pixel: float, path: Path) -> tuple[dict[str, Any], float]:
    """The grid to search on, and the source's own pixel size. GDAL's suggestion for it stops at 180° of longitude."""
    steps = np.linspace(0, 1, 21)
    columns, rows = (values.ravel() for values in np.meshgrid(steps * source.width, steps * source.height))
    east, north = np.array(rasterio.transform.xy(source.transform, rows, columns, offset="ul"))
    longitude, latitude = to_degrees(east, north, source.crs.to_wkt())
    middle = len(rows) // 2
    if not (np.abs(latitude) <= 90).all():
        raise UserError(f"{path} lies outside its own coordinate system. Export it again.")
    crs = utm_zone(longitude[middle], latitude[middle])
    x, y = from_degrees(crs)(longitude, latitude)
    if not np.isfinite(x + y).all():
        raise UserError(f"{path} covers too much of the earth for a side-scan mosaic. Check its coordinate system.")
    area = cv2.contourArea(cv2.convexHull(np.column_stack([x - x[0], y - y[0]]).astype(np.float32)))
    native = np.sqrt(area / source.width / source.height)
    pixel = float(native) if native > 1.01 * pixel else pixel
    width, height = (max(round(np.ptp(values) / pixel), 1) for values in (x, y))
    transform = rasterio.Affine(pixel, 0, x.min(), 0, -pixel, y.max())
    return dict(crs=crs, transform=transform, width=width, height=height), float(native)


def _amplitudes(source: Any, dataset: Any, **where: Any) -> np.ndarray:
    """One grey band, with NaN for no data. `dataset` is `source` or a view of it."""
    bands = dataset.read([1, 2, 3] if source.count >= 3 else [1], masked=True, **where)
    values = bands.data
    if source.colorinterp[0] == rasterio.enums.ColorInterp.palette:
        colours = source.colormap(1)
        values = np.array([colours[index][:3] for index in range(len(colours))]).mean(axis=1)[values]
    with np.errstate(all="ignore"):
        grey = values.mean(axis=0, dtype=np.float32)
    return np.where(np.ma.getmaskarray(bands).all(axis=0) | np.isinf(grey), np.float32("nan"), grey)


def _filler(sample: np.ndarray) -> float | None:
    """The black, white or -9999 around the data, in a file that does not declare it."""
    border = np.concatenate([sample[0], sample[-1], sample[:, 0], sample[:, -1]])
    values = sample[~np.isnan(sample)]
    for extreme in (values.min(), values.max()) if len(values) else ():
        is_apart = extreme <= 0 or extreme == values.max() > values.min()
        if is_apart and np.mean(border == extreme) > 0.25:
            return float(extreme)
    return None


def _gain(values: np.ndarray, path: Path) -> float:
    """From the median, so that no few pixels set the scale."""
    positive = values[values > 0]
    if len(positive) <= (values < 0).sum():
        raise UserError(f"{path} has few values above 0. Export it as amplitudes, and not in decibels.")
    return SEABED_LEVEL / float(np.median(positive))


def _restore_shadows(picture: np.ndarray, pixel: float) -> float:
    """Where 0 stands for both, a small black patch within the data is a shadow, and the rest is no data.

    Returns the area of the largest shadow.
    """
    step = max(picture.shape) // _COARSE_SIDE + 1
    patches, _ = ndimage.label(np.pad(picture[::step, ::step] == 0, 1, constant_values=True))
    areas = np.bincount(patches.ravel()) * (step * pixel) ** 2
    is_void = areas > _LARGEST_SHADOW_M2
    is_void[0], is_void[patches[0, 0]] = False, True
    void = ndimage.maximum_filter(is_void[patches][1:-1, 1:-1], 3)
    for row, near_void in enumerate(void):
        part = picture[row * step : (row + 1) * step]
        part[(part == 0) & ~np.repeat(near_void, step)[: part.shape[1]]] = 1
    return float(areas[1:][~is_void[1:]].max(initial=0))
