"""The page's imagery, as PNG tiles: the plan in Web Mercator, and each waterfall in its own pixels."""

from __future__ import annotations

import io
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PIL import Image

from ..finished import FinishedSurvey
from ..geodesy import from_degrees, to_degrees
from ..mosaics import resampled
from ..stored_swaths import StoredSwath, own_file, own_raster
from ..swaths import Waterfall

# Colours from the weakest echo to the strongest.
PALETTES = {
    "grey": [(0, 0, 0), (255, 255, 255)],
    "amber": [(0, 0, 0), (120, 62, 8), (214, 148, 40), (255, 222, 130), (255, 255, 240)],
    "inverted": [(255, 255, 255), (0, 0, 0)],
}
_SIDE = 256
_EQUATOR_M = 40075016.686
_COARSEST_PLAN = 9  # Beyond it, a tile is too far from flat, and a survey is a few pixels.


class Tile(NamedTuple):
    """As Leaflet numbers them. `density` is 2 on a screen with that many pixels to each of the page's."""

    zoom: int
    x: int
    y: int
    density: int

    @property
    def size(self) -> tuple[int, int]:
        return _SIDE * self.density, _SIDE * self.density


def plan_tile(survey: FinishedSurvey, tile: Tile) -> np.ndarray:
    grey = np.zeros(tile.size, np.uint8)
    if tile.zoom < _COARSEST_PLAN:
        return grey
    x, y = ((np.array([(0, 0), (1, 0), (0, 1)]) + np.array([tile.x, tile.y])) / 2**tile.zoom - 0.5).T * _EQUATOR_M
    degrees = to_degrees(x, -y, "EPSG:3857")
    for area in survey.areas:
        with own_raster(own_file(survey.root, area.name)) as mosaic:
            corners = np.column_stack(from_degrees(mosaic.crs.to_string())(*degrees))
            if np.isfinite(corners).all():
                np.maximum(grey, resampled(mosaic, corners, tile.size), out=grey)
    return grey


def waterfall_tile(stored: StoredSwath, tile: Tile, is_raw: bool) -> np.ndarray:
    """A log runs up the page, so its tiles count down from 0."""
    span, is_log = _SIDE / 2.0**tile.zoom, stored.line.is_log
    left, top, zoom = tile.x * span, (-1 - tile.y if is_log else tile.y) * span, tile.size[0] / span
    if not (0 <= left < stored.shape[1] and 0 <= top < stored.shape[0]):
        return np.zeros(tile.size, np.uint8)
    finest = stored.at(0)
    samples_in_pixel = 1 / zoom
    if isinstance(finest, Waterfall):
        usual_step = finest.track.distance[-1] / len(finest.track.distance)
        samples_in_pixel *= finest.pixel / max(finest.echoes.cell, usual_step / 2)
    level = int(np.clip(np.log2(samples_in_pixel), 0, stored.coarsest_level))
    swath = stored.at(level)
    if not isinstance(swath, Waterfall):
        grey = swath.view(left / 2**level - 0.5, top / 2**level - 0.5, tile.size, zoom * 2**level)
        if swath.pixel is None:  # In a plain picture, black is data.
            grey[: round((stored.shape[0] - top) * zoom), : round((stored.shape[1] - left) * zoom)] |= 1
        return grey
    return (_raw(swath) if is_raw else swath).view(left - 0.5, top - 0.5, tile.size, zoom)[::-1]


def as_png(grey: np.ndarray, gain: float, palette: str) -> bytes:
    """0 is no data, and stays clear."""
    stops = np.array(PALETTES[palette])
    levels = np.linspace(0, gain, 256)
    colours = np.column_stack([np.interp(levels, np.linspace(0, 1, len(stops)), channel) for channel in stops.T])
    picture, png = Image.fromarray(np.ascontiguousarray(grey)), io.BytesIO()
    picture.putpalette(colours.round().astype(np.uint8).tobytes())
    picture.save(png, "PNG", transparency=0, compress_level=0)  # It travels no further than this machine.
    return png.getvalue()


def _raw(swath: Waterfall) -> Waterfall:
    """In slant range, and with the pings that the search left out."""
    echoes = swath.echoes
    reach = np.where(swath.track.waiting, 0, swath.half * swath.pixel)
    slant = replace(echoes, nadir=np.zeros_like(echoes.nadir), reach=dict.fromkeys(echoes.reach, reach))
    return Waterfall(swath.picture, swath.pixel, [], echoes=slant, track=swath.track, pings=swath.pings)
