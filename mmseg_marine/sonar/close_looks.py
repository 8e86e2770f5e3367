"""The second pass: each lead is centred in one tile, at the size that the model knows best, and outlined there.

So an outline and its score depend neither on the scale that found it nor on where the first pass's tiles fell.
"""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np

from ..imaging.regions import dilate
from ..inference.close_up import CloseUp
from ..inference.targets import TargetFinder
from .hulls import roundness, split_touching
from .regions import SPECK, Region
from .swaths import Swath
from .sweep import Lead
from .tone import SEABED_LEVEL

_SHARE_OF_TILE = 0.55
_MOST_ENLARGED, _CLOSER = 1.5, 2.3
_SMALL = 0.27  # Of a tile.
_ROUND_PENALTY = 2.0  # Log-odds, for a disc.
_WELL_FRAMED = 1.35  # The most by which a close-up's side may differ from the one that its region asks for.
_MOST_LOOKS = 4
_LONGER_THAN_ANY_SHIP_M = 500
_OVERLAP = 0.15
_HOPELESS = -1.5  # Log-odds, of the first look.
_BESIDE_NO_DATA = 12  # In the tile's pixels.


def look_closely(finder: TargetFinder, swath: Swath, lead: Lead, looks_left: int = _MOST_LOOKS) -> Iterator[Region]:
    """The regions at a lead, with their log-odds. One that proves larger or smaller gets a close-up of its own."""
    if swath.pixel and lead.length * swath.pixel > _LONGER_THAN_ANY_SHIP_M:
        return
    shape = swath.picture.shape
    close_up = CloseUp.around(*lead[:4], side=side_for(lead.length, finder))
    rows, columns = window = close_up.window(shape)
    odds, has_data = _odds(finder, swath, close_up)
    at_lead = np.zeros(odds.shape, bool)
    points = ((lead.points - (close_up.top, close_up.left) + 0.5) * finder.tile / close_up.side).astype(int)
    at_lead[tuple(points.clip(0, finder.tile - 1).T)] = True

    near_lead = dilate(at_lead, 9)
    count, numbered = cv2.connectedComponents(((odds > 0) & has_data).view(np.uint8))
    for number in range(1, count):
        marked = numbered == number
        share_of_lead, share_of_own = at_lead[marked].sum() / at_lead.sum(), near_lead[marked].mean()
        if marked.sum() <= SPECK or (share_of_lead < _OVERLAP and share_of_own < 0.5):
            continue
        parts = split_touching(marked, odds)
        for part in parts:
            # Traced on the resized odds, so that the edge falls between the tile's pixels.
            lead_over_rest = np.where(part, odds, np.where(odds > 0, -odds, odds)).astype(np.float32)
            pixels = (close_up.in_window(lead_over_rest, shape) > 0) & swath.has_data(window)
            if not pixels.any():
                continue
            region = Region.of(pixels, columns.start, rows.start, float(odds[part].mean()))
            is_framed = _is_well_framed(region, part, close_up, finder)
            # Alone in a close-up, one of two touching hulls would only lead to the pair again.
            if is_framed or looks_left == 1 or (len(parts) > 1 and not _reaches_edge(marked)):
                yield _confirmed(finder, swath, region)
            else:
                yield from look_closely(finder, swath, _as_lead(region), looks_left - 1)


def side_for(length: float, finder: TargetFinder) -> float:
    return max(length / _SHARE_OF_TILE, finder.tile / (_MOST_ENLARGED if finder.knows_any_scale else 1))


def _confirmed(finder: TargetFinder, swath: Swath, region: Region) -> Region:
    """A few tokens tell a boat from a boulder poorly, so a small region must stand a closer look, and not be round."""
    height, width = region.pixels.shape
    if not finder.knows_any_scale or max(height, width) > _SMALL * finder.tile:
        return region
    close_up = CloseUp.around(region.left, region.top, width, height, side=finder.tile / _CLOSER)
    rows, columns = close_up.window(swath.picture.shape)
    odds = close_up.in_window(finder.odds_both_ways(close_up.tile_of(swath.picture, finder.tile)), swath.picture.shape)
    inside = odds[region._replace(left=region.left - columns.start, top=region.top - rows.start).window][region.pixels]
    return region._replace(odds=min(region.odds, float(inside.mean())) - _ROUND_PENALTY * roundness(region.points))


def _is_well_framed(region: Region, marked: np.ndarray, close_up: CloseUp, finder: TargetFinder) -> bool:
    change = side_for(max(region.pixels.shape), finder) / close_up.side
    return 1 / _WELL_FRAMED < change < _WELL_FRAMED and not _reaches_edge(marked)


def _reaches_edge(marked: np.ndarray) -> bool:
    return bool(marked[[0, -1]].any() or marked[:, [0, -1]].any())


def _as_lead(region: Region) -> Lead:
    points, (height, width) = region.points, region.pixels.shape
    return Lead(region.left, region.top, width, height, points[:: len(points) // 500 + 1], region.odds)


def _odds(finder: TargetFinder, swath: Swath, close_up: CloseUp) -> tuple[np.ndarray, np.ndarray]:
    """The mean of two looks, the second turned half round, and where the tile has data.

    A model may take the black edge of no-data for a shadow. So the second look has the seabed mirrored into the black,
    and what lies beside no-data has to stand both.
    """
    tile = close_up.tile_of(swath.picture, finder.tile)
    in_picture = np.zeros(tile.shape, bool)
    in_picture[close_up.place(swath.picture.shape, finder.tile)] = True
    no_data = in_picture & (tile == 0) if swath.pixel else np.zeros_like(in_picture)
    has_data = in_picture & ~no_data
    first, second = finder.two_looks(tile, _mirrored(tile, no_data) if no_data.any() else tile)
    if not has_data.any() or first[has_data].max() < _HOPELESS:
        return first, has_data
    is_beside = dilate(no_data, 2 * _BESIDE_NO_DATA + 1)
    return np.where(is_beside, np.minimum(first, second), (first + second) / 2), has_data


def _mirrored(tile: np.ndarray, no_data: np.ndarray) -> np.ndarray:
    # Resizing has darkened the pixels along the edge.
    no_data = dilate(no_data, 3)
    if no_data.all():
        return tile
    _, nearest = cv2.distanceTransformWithLabels(no_data.view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)
    void = np.nonzero(no_data)
    edge = np.unravel_index(np.flatnonzero(~no_data)[nearest[void] - 1], tile.shape)
    mirrored = tile[tuple((2 * at - own).clip(0, side - 1) for at, own, side in zip(edge, void, tile.shape))]
    filled = tile.copy()
    filled[void] = np.where(mirrored > 0, mirrored, SEABED_LEVEL)
    return filled
