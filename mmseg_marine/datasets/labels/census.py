"""Which values a folder's labels hold, and what shapes they make."""

from __future__ import annotations

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np

from ..samples import Sample
from .raw import RawLabel, Value, read_raw

_FILES_TO_LOOK_AT = 12
_JPEG_BLOCK = 16


class Census:
    """Totals over all label files. Questions about shapes read a few of the files again."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self.samples = samples
        self.pixels: Counter[Value] = Counter()
        self.pixels_by_split: defaultdict[str, Counter[Value]] = defaultdict(Counter)
        self.lossy: list[str] = []
        self._holders: defaultdict[Value, array[int]] = defaultdict(lambda: array("I"))

    def add(self, position: int, counts: Counter[Value], lossy: bool) -> None:
        sample = self.samples[position]
        self.pixels.update(counts)
        self.pixels_by_split[sample.split].update(counts)
        for value in counts:
            self._holders[value].append(position)
        if lossy:
            self.lossy.append(sample.label)

    def holders(self, values: Iterable[Value]) -> list[int]:
        return sorted({position for value in values for position in self._holders[value]})

    def files(self, values: Iterable[Value]) -> list[str]:
        return list(dict.fromkeys(self.samples[position].label for position in self.holders(values)))

    def share(self, values: Iterable[Value]) -> float:
        return sum(self.pixels[value] for value in values) / sum(self.pixels.values())

    def fills_areas(self, values: Sequence[Value], width: int = 3) -> bool:
        """Whether these values make regions, as a class does, and not just seams between other values."""
        core = total = 0
        for raw in self._spread(values):
            area = cv2.LUT(raw.codes, _table([value in values for value in raw.values]))
            core += cv2.countNonZero(cv2.erode(area, np.ones((width, width), np.uint8)))
            total += cv2.countNonZero(area)
        return core > 0.1 * total

    def is_blurred_binary(self) -> bool:
        """Whether the masks are black and white, with other greys only along the edges between the two."""
        greys = [value for value in self.pixels if value.shown not in (0, 255)]
        if not all(isinstance(value.shown, int) for value in greys) or not (len(greys) > 1 or self.lossy):
            return False
        reach = np.ones((2 * _JPEG_BLOCK + 1,) * 2, np.uint8)
        for position in self.holders(greys):
            raw = read_raw(self.samples[position])
            levels = cv2.LUT(raw.codes, _table([v.shown if isinstance(v.shown, int) else 0 for v in raw.values]))
            slack = 4 if raw.lossy else 0
            near_edge = cv2.morphologyEx(cv2.inRange(levels, 128, 255), cv2.MORPH_GRADIENT, reach) > 0
            if ((levels > slack) & (levels < 255 - slack) & ~near_edge).any() or _has_plateau(levels):
                return False
        return any(isinstance(value.shown, int) and value.shown > 223 for value in self.pixels)

    def _spread(self, values: Sequence[Value]) -> Iterator[RawLabel]:
        holders = self.holders(values)
        for position in holders[:: max(len(holders) // _FILES_TO_LOOK_AT, 1)]:
            yield read_raw(self.samples[position])


def _has_plateau(levels: np.ndarray) -> bool:
    """A flat patch of mid grey is a third class. Blur and ringing only make slopes."""
    patch = np.ones((5, 5), np.uint8)
    lowest, highest = cv2.erode(levels, patch), cv2.dilate(levels, patch)
    return bool(((lowest > 32) & (highest < 223) & (highest - lowest < 24)).sum() > patch.size)


def _table(entries: Sequence[int]) -> np.ndarray:
    return np.pad(np.array(entries, np.uint8), (0, 256 - len(entries)))
