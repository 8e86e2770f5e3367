"""The first pass over a swath of any size, at several scales: where something may be."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from ..inference.targets import TargetFinder
from ..progress import with_progress
from .regions import SPECK
from .swaths import Swath

_SHRINKS = (1, 3, 9, 27)
_LONGEST_IN_TILE, _LONG_SHIP_M = 230, 300
_SHORTEST_SIDE, _SHORTEST_LENGTH = 24, 96  # Of a shrunk picture that is still worth searching.
# In shrunk pixels. Blocks overlap as the tiles of `wreck` do, and hold a whole number of them.
_BLOCK, _MARGIN = 14 * 208, 24
_STRIP_PIXELS = 2**23
_WORTH_A_LOOK = -0.5  # Log-odds.


class Lead(NamedTuple):
    """The box of something marked, in the swath's pixels, and `points`, some of its pixels as rows of (row, column)."""

    left: int
    top: int
    width: int
    height: int
    points: np.ndarray
    odds: float

    @property
    def length(self) -> int:
        return max(self.width, self.height)


def sweep(finder: TargetFinder, swath: Swath) -> Iterator[Lead]:
    blocks = [
        (shrink, top, left)
        for shrink in _shrinks(swath)
        for top, left in product(*(range(0, side, _BLOCK * shrink) for side in swath.picture.shape))
    ]
    for shrink, top, left in with_progress(blocks, "Searching"):
        yield from _leads_in_block(finder, swath, shrink, top, left)


def _shrinks(swath: Swath) -> Iterator[int]:
    """Until the picture is too small, or the longest ships fit into a tile."""
    shorter, longer = sorted(swath.picture.shape)
    for shrink in _SHRINKS:
        if shrink > 1 and (shorter < _SHORTEST_SIDE * shrink or longer < _SHORTEST_LENGTH * shrink):
            return
        yield shrink
        if swath.pixel and _LONGEST_IN_TILE * shrink * swath.pixel > _LONG_SHIP_M:
            return


def _leads_in_block(finder: TargetFinder, swath: Swath, shrink: int, top: int, left: int) -> Iterator[Lead]:
    """A target on the border of two blocks gives a lead in each."""
    rows, columns = (
        range(max(start - _MARGIN * shrink, 0), min(start + (_BLOCK + _MARGIN) * shrink, side))
        for start, side in zip((top, left), swath.picture.shape)
    )
    block = _shrunk(swath.picture, rows, columns, shrink)
    has_data = block > 0 if swath.pixel else np.ones(block.shape, bool)
    x, y, width, height = cv2.boundingRect(has_data.view(np.uint8))
    if not width:
        return
    window, corner = (
        np.s_[y : y + height, x : x + width],
        np.array([rows.start + y * shrink, columns.start + x * shrink]),
    )
    odds = finder.odds(block[window])
    marked = (odds > _WORTH_A_LOOK) & has_data[window]
    _, numbered, boxes, _ = cv2.connectedComponentsWithStats(marked.view(np.uint8))
    for number, (x, y, width, height, area) in enumerate(boxes.tolist()):
        if number and area > SPECK:
            pixels = numbered[y : y + height, x : x + width] == number
            first = corner + np.array([y, x]) * shrink
            points = first + np.argwhere(pixels)[:: area // 500 + 1] * shrink + shrink // 2
            mean = float(odds[y : y + height, x : x + width][pixels].mean())
            yield Lead(int(first[1]), int(first[0]), width * shrink, height * shrink, points, mean)


def _shrunk(picture: np.ndarray, rows: range, columns: range, shrink: int) -> np.ndarray:
    """Read a strip at a time, since the picture may be on disk and far larger than the memory."""
    height, width = len(rows) // shrink, len(columns) // shrink
    block, step = np.zeros((height, width), np.uint8), max(_STRIP_PIXELS // (len(columns) * shrink), 1)
    for row in range(0, height if width else 0, step):
        part = block[row : row + step]
        first = rows.start + row * shrink
        strip = picture[first : first + len(part) * shrink, columns.start : columns.start + width * shrink]
        part[:] = cv2.resize(strip, part.shape[::-1], interpolation=cv2.INTER_AREA)
    return block
