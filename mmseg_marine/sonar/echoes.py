"""A log's levelled echoes at their own resolution, and the seabed that they show at any other."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from .gain import EDGE_M, remap
from .gaps import Spacing
from .tone import AMPLITUDE_OF, for_people

_MOST_AT_ONCE = 2**21


def outward_columns(side: str, half: int) -> slice:
    """One side of a waterfall, from the track on."""
    return np.s_[half - 1 :: -1] if side == "port" else np.s_[half:]


@dataclass
class Echoes:
    """`grey` has a row for each ping, and columns of `cell` metres of range, with port on the left.

    `nadir` is the range at which each ping's seabed begins. `reach` is each side's range, or 0 where it is not used.
    """

    grey: np.ndarray
    cell: float
    distance: np.ndarray
    nadir: np.ndarray
    reach: dict[str, np.ndarray]
    spacing: Spacing

    def __post_init__(self) -> None:
        self._used = {side: np.flatnonzero(reach) for side, reach in self.reach.items()}
        self._places = {side: self.distance[pings] for side, pings in self._used.items()}

    def on_ground(
        self, along: np.ndarray, across: np.ndarray, pixel: float, tone: Callable[[np.ndarray], np.ndarray] = for_people
    ) -> np.ndarray:
        """A level seabed at these metres along the track and to starboard, which are `pixel` apart. 0 is no data."""
        pings = np.ptp(np.searchsorted(self.distance, along[[0, -1]]))
        if len(along) > 1 and max(pings * self.grey.shape[1], len(along) * max(len(across), 128)) > _MOST_AT_ONCE:
            return np.concatenate([self.on_ground(part, across, pixel, tone) for part in np.array_split(along, 2)])
        picture = np.zeros((len(along), len(across)), np.uint8)
        to_port = int(np.searchsorted(across, 0))
        for side, columns in (("port", np.s_[:to_port]), ("starboard", np.s_[to_port:])):
            if len(self._used.get(side, ())) and len(across[columns]):
                amplitude, heard = self._side_on_ground(side, along, np.abs(across[columns]), pixel)
                picture[:, columns] = tone(amplitude) * heard
        return picture

    def _side_on_ground(
        self, side: str, along: np.ndarray, outward: np.ndarray, pixel: float
    ) -> tuple[np.ndarray, np.ndarray]:
        first, stop = np.searchsorted(self._places[side], [along[0] - pixel, along[-1] + pixel])
        pings = self._used[side][max(first - 1, 0) : stop + 1]
        pings = pings[:: len(pings) // 2**12 + 1]
        places = self.distance[pings]
        nearest, is_shown = self.spacing.nearest(pings, along)
        nadir = np.interp(along, places, self.nadir[pings]).astype(np.float32)[:, None]
        outward = outward.astype(np.float32)
        slant = np.sqrt(outward**2 + nadir**2)
        heard = slant <= (self.reach[side][nearest] * is_shown - pixel / 2).astype(np.float32)[:, None]
        # Right below, a little of the water column would otherwise be spread into a dark stripe.
        slant += np.float32(EDGE_M) * np.exp(-3 * outward / max(float(nadir.mean()), 1e-3))

        # Each pixel is the mean of the samples and the pings that it covers.
        usual_step = np.median(np.diff(places)) if len(pings) > 1 else pixel
        box = max(round(pixel / self.cell), 1), min(max(round(pixel / max(usual_step, 1e-3)), 1), len(pings))
        stored = self.grey[pings, outward_columns(side, self.grey.shape[1] // 2)]
        amplitude = cv2.blur(cv2.LUT(stored, AMPLITUDE_OF), box, borderType=cv2.BORDER_REPLICATE)
        # A box of even size is half a cell off its middle.
        columns = slant / np.float32(self.cell) - np.float32(box[0] % 2 / 2)
        rows = np.interp(along, places, np.arange(len(pings))) + (1 - box[1] % 2) / 2
        return remap(amplitude, columns, rows[:, None]), heard
