"""The pictures that a survey shows of a contact, of a whole line and of the water column, as JPEG files."""

from __future__ import annotations

from itertools import pairwise
from typing import Protocol

import cv2
import numpy as np

from ..imaging.classes import SONAR, palette_for
from .pages import as_jpeg

REPORT_PIXELS = 2 * 10**7
_CONTACT_SIDES, _WIDEST = (420, 640), 2048
_NO_DATA = (40, 62, 96)
_MARK = palette_for(SONAR)[1]


class Viewable(Protocol):
    """Windows and outlines are in the pixels that were searched, and `zoom` is how many shown pixels each takes."""

    @property
    def pixel(self) -> float | None: ...

    @property
    def finest_zoom(self) -> float: ...

    def view(self, left: float, top: float, size: tuple[int, int], zoom: float) -> np.ndarray: ...


def contact_picture(swath: Viewable, outline: np.ndarray, is_log: bool) -> bytes:
    """A square around the outline, with room for the shadow, and a scale bar. A log runs up it."""
    side = max(1.7 * np.ptp(outline, axis=0).max(), 96)
    corner = (outline.min(axis=0) + outline.max(axis=0) - side) / 2
    size = int(np.clip(side * swath.finest_zoom, *_CONTACT_SIDES))
    zoom = size / side
    shown = _coloured(swath.view(corner[0], corner[1], (size, size), zoom), bool(swath.pixel))
    cv2.polylines(shown, [np.rint((outline - corner) * zoom - 0.5).astype(np.int32)], True, _MARK, 1, cv2.LINE_AA)
    if is_log:
        shown = cv2.flip(shown, 0)
    _draw_scale(shown, (swath.pixel or 1) / zoom, "m" if swath.pixel else "px")
    return as_jpeg(shown)


def waterfall_pictures(swath: Viewable, chances: np.ndarray, is_log: bool) -> list[bytes]:
    """The whole swath with what the model marks, in parts up to four times as tall as wide. A log runs up each."""
    height, width = chances.shape
    zoom = min(np.sqrt(REPORT_PIXELS / chances.size), _WIDEST / width, swath.finest_zoom)
    count = -(-height // max(min(4 * width, 2**26 // width), 512))
    cuts = np.linspace(0, height, count + 1).astype(int).tolist()
    parts = []
    for top, bottom in pairwise(cuts):
        size = max(round(width * zoom), 1), max(round((bottom - top) * zoom), 1)
        shown = _coloured(swath.view(-0.5, top - 0.5, size, zoom), bool(swath.pixel))
        marked = cv2.resize(chances[top:bottom], size) >> 7
        outlines = cv2.findContours(marked, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        cv2.drawContours(shown, outlines, -1, _MARK, size[0] // 700 + 1)
        parts.append(as_jpeg(shown[::-1] if is_log else shown))
    return parts


def water_column_picture(grey: np.ndarray, metres_per_pixel: float) -> bytes:
    """From echoes in square pixels. The log runs up it."""
    shown = _coloured(cv2.flip(grey, 0), True)
    _draw_scale(shown, metres_per_pixel, "m")
    return as_jpeg(shown)


def shrunk(pictures: list[bytes], most_pixels: float) -> list[bytes]:
    decoded = [cv2.imdecode(np.frombuffer(picture, np.uint8), cv2.IMREAD_COLOR)[..., ::-1] for picture in pictures]
    scale = np.sqrt(most_pixels / sum(part.shape[0] * part.shape[1] for part in decoded))
    if scale > 0.99:
        return pictures
    sizes = ([max(round(side * scale), 1) for side in part.shape[1::-1]] for part in decoded)
    return [as_jpeg(cv2.resize(part, size, interpolation=cv2.INTER_AREA)) for part, size in zip(decoded, sizes)]


def _coloured(grey: np.ndarray, zero_is_no_data: bool) -> np.ndarray:
    table = np.repeat(np.arange(256, dtype=np.uint8)[:, None], 3, axis=1)
    if zero_is_no_data:
        table[0] = _NO_DATA
    return cv2.LUT(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), table[None])


def _draw_scale(shown: np.ndarray, units_per_pixel: float, unit: str) -> None:
    longest = shown.shape[1] * units_per_pixel / 3
    bar = max(step * 10.0**power for step in (1, 2, 5) for power in range(-4, 7) if step * 10.0**power <= longest)
    end, base = 12 + round(bar / units_per_pixel), len(shown) - 14
    shown[base - 16 : base + 10, 4 : end + 76] //= 4
    shown[base - 4 : base, 12:end] = 255
    cv2.putText(
        shown, f"{bar:g} {unit}", (end + 8, base + 2), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255,) * 3, 1, cv2.LINE_AA
    )
