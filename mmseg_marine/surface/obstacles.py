"""Obstacles in the water: solid things that float free, or that bulge from the shore."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from ..imaging.regions import components
from ..imaging.roles import Role, Roles
from ..inference.scores import probabilities
from .camera import Camera

_SMALLEST_PX = 4
_WIDEST_OFF_SHORE = 0.25  # Of the picture. A wider bulge is the shore itself.
_LEAST_PROTRUSION = 0.02
_LEAST_STEEPNESS = 0.2  # A bulge's depth over its width. A flatter one is a bend in the shore.
# A ripple or a leaf only just outvotes the water. A real thing, however small, has a pixel that is surer than this.
_LEAST_PEAK = 0.85
_LARGEST_SPECK = 0.001  # Of the picture. Anything larger is listed, however doubtful.


@dataclass
class Obstacle:
    """A solid thing in the water.

    Attributes:
        box: (left, top, right, bottom), in the image's pixels.
        confidence: The mean probability that its pixels are solid. It is not calibrated.
        bearing_deg, range_m: With a `Camera`, degrees to starboard and metres. From the horizon up there is no range.
    """

    box: tuple[int, int, int, int]
    confidence: float
    bearing_deg: float | None = None
    range_m: float | None = None

    @property
    def caption(self) -> str:
        return "" if self.range_m is None else f"{self.range_m:.{int(self.range_m < 10)}f} m"


def find_obstacles(
    mask: np.ndarray, logits: np.ndarray, roles: Roles, size: tuple[int, ...], camera: Camera | None = None
) -> list[Obstacle]:
    """Nearest first. The mask and its logits may be smaller than the image, which is `size`."""
    height, width = mask.shape
    obstacles = []
    scale = np.tile([size[1] / width, size[0] / height], 2)
    for x, y, body, is_afloat in _candidates(roles.where(mask, Role.SOLID), roles.where(mask, Role.WATER)):
        down, across = body.shape
        least_protrusion = max(_LEAST_PROTRUSION * height, _LEAST_STEEPNESS * across)
        if not is_afloat and body.sum(axis=0).max() < least_protrusion:
            continue
        chances = roles.probability(probabilities(logits[:, y : y + down, x : x + across]), Role.SOLID)[body]
        is_doubtful_speck = len(chances) < _LARGEST_SPECK * mask.size and chances.max() < _LEAST_PEAK
        if len(chances) < _SMALLEST_PX or is_doubtful_speck:
            continue
        left, top, right, bottom = np.rint(scale * [x, y, x + across, y + down]).astype(int).tolist()
        position = camera.locate((left + right) / 2, bottom, size[1], size[0]) if camera else (None, None)
        obstacles.append(Obstacle((left, top, right, bottom), float(chances.mean()), *position))
    return sorted(obstacles, key=lambda obstacle: -obstacle.box[3])


def _candidates(solid: np.ndarray, water: np.ndarray) -> Iterator[tuple[int, int, np.ndarray, bool]]:
    """Each one's left and top, its pixels, and whether it floats free."""
    rows = np.flatnonzero(solid.any(axis=1))
    if not rows.size:
        return
    height, first = len(solid), max(int(rows[0]) - 1, 0)
    solid, water = solid[first : rows[-1] + 2], water[first : rows[-1] + 2]
    between_water = _between(water)
    afloat = _afloat(solid, water, between_water)
    # A boat in front of the shore is joined to it, and shows as a narrow bulge into the water.
    kernel = np.ones((1, int(_WIDEST_OFF_SHORE * water.shape[1]) | 1), np.uint8)
    bridged = cv2.morphologyEx(water.view(np.uint8), cv2.MORPH_CLOSE, kernel).view(bool)
    candidates = (afloat | (solid & bridged & between_water)).view(np.uint8)
    outlines = cv2.findContours(candidates, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    for outline in sorted(outlines, key=lambda outline: outline[0, 0, 1]):
        column, row = outline[0, 0].tolist()
        is_hole = cv2.contourArea(outline, oriented=True) > 0
        if is_hole or not candidates[row, column]:
            continue
        x, y, across, down = cv2.boundingRect(outline)
        body = _region_at(candidates[y : y + down, x : x + across], row - y, column - x)
        if _is_a_top(body, solid[y + 1 : y + down + 1, x : x + across], height):
            whole = _region_at(solid[y:], row - y, column)
            candidates[y:][whole] = 0
            x, _, across, down = cv2.boundingRect(whole.view(np.uint8))
            body = whole[:down, x : x + across]
        yield x, first + y, body, bool(afloat[row, column])


def _region_at(mask: np.ndarray, row: int, column: int) -> np.ndarray:
    regions = components(mask)[1]
    return regions == regions[row, column]


def _is_a_top(body: np.ndarray, solid_below: np.ndarray, height: int) -> bool:
    """Whether it stands on more solid, and not in the water: the narrow top of something wide and near."""
    if len(solid_below) < max(len(body), _LEAST_PROTRUSION * height):
        return False
    return bool(solid_below[-1][body[-1]].all() and body[-1].sum() > body.shape[1] / 2)


def _between(water: np.ndarray) -> np.ndarray:
    """The pixels with water somewhere to their left and to their right."""
    width = water.shape[1]
    first, last = water.argmax(axis=1), width - 1 - cv2.flip(water.view(np.uint8), 1).view(bool).argmax(axis=1)
    first[~water.any(axis=1)] = width
    columns = np.arange(width, dtype=np.min_scalar_type(width))
    return (columns >= first.astype(columns.dtype)[:, None]) & (columns <= last.astype(columns.dtype)[:, None])


def _afloat(solid: np.ndarray, water: np.ndarray, between_water: np.ndarray) -> np.ndarray:
    """The solid regions that are no part of the shore."""
    count, regions = components(solid)

    def any_of(numbers: np.ndarray) -> np.ndarray:
        found = np.zeros(count + 1, bool)
        found[numbers] = True
        return found

    # A ship on the horizon has water only below it.
    in_water = any_of(regions[solid & between_water]) | any_of(regions[:-1][solid[:-1] & water[1:]])
    at_edge = any_of(np.r_[regions[0], regions[:, 0], regions[:, -1]])
    afloat = in_water & ~at_edge
    # What reaches the top or a side is the shore, unless water lies beyond all of it.
    beyond_water = any_of(regions[1:][solid[1:] & water[:-1]])
    if (beyond_water & ~afloat)[1:].any():
        above_all_water = np.arange(len(water))[:, None] < np.where(water.any(axis=0), water.argmax(axis=0), len(water))
        afloat |= beyond_water & ~any_of(regions[solid & above_all_water])
    afloat[0] = False
    return afloat.take(regions) if afloat.any() else np.zeros_like(solid)
