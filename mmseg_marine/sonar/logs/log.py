"""What every reader gives: a small table with a row for each ping, and its samples on demand."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from math import nan
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

SIDES = ("port", "starboard")
SOUND_M_S = 1500.0
KNOT_M_S = 1852 / 3600
_LOGARITHMIC = np.exp(np.arange(256, dtype=np.float32) / 45)


class Ping(NamedTuple):
    """Seconds, metres and degrees from north. What the log does not say is NaN, and a position may be 0, 0 too."""

    number: int
    time: float
    x: float
    y: float
    heading: float = nan
    knots: float = nan
    altitude: float = nan
    depth: float = nan  # Of the sonar, below the surface.
    ship_x: float = nan
    ship_y: float = nan
    layback: float = 0.0
    cable: float = 0.0
    fish_x: float = nan  # From the ship, as an acoustic tracker measured it.
    fish_y: float = nan


class Trace(NamedTuple):
    """One side of one ping: `samples` from byte `offset` on, from `start` to `range` metres, over 2 ** `weight`."""

    offset: int
    samples: int
    start: float
    range: float
    weight: int = 0


def is_a_date(seconds: float) -> bool:
    """From 1990 to 2100. A sonar that does not know the date writes 0, -1, or the time since it was switched on."""
    return 6.3e8 < seconds < 4.1e9


def magnitude(stored: np.ndarray) -> np.ndarray:
    values = stored.astype(np.float32)
    return values if stored.dtype.kind == "u" else np.abs(np.nan_to_num(values)).clip(0, 1e20)


def from_logarithmic(stored: np.ndarray) -> np.ndarray:
    """Fish-finders store a byte for their screen. Its scale is not published: this one was set by eye."""
    return cv2.LUT(stored, _LOGARITHMIC)


@dataclass
class Channel:
    """How one side is stored at one frequency. `decode` turns what is stored into float32 amplitudes."""

    path: Path
    side: str
    sample_type: np.dtype
    frequency: float = 0.0
    far_to_near: bool = False
    decode: Callable[[np.ndarray], np.ndarray] = magnitude


@dataclass
class Log:
    """`pings` has the fields of `Ping`, and those of `Trace` for each side, such as `port_range`.

    A side that a ping lacks has no samples. `notes` say what the reader assumed, and `damage` what it passed over.
    """

    path: Path
    pings: np.ndarray
    channels: dict[str, Channel]
    damage: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    in_degrees: bool = True
    in_ground_range: bool = False
    keeps_water_column: bool = False  # True where the format cannot have it cut out.
    has_date: bool = True  # Otherwise times count from some moment of the sonar's own.
    offset_m: tuple[float, float] = (0.0, 0.0)  # From the antenna to the sonar: forward, and to starboard.
    latency_s: float = 0.0  # How old a fix is when it arrives.

    def stored(self, pings: np.ndarray, side: str) -> np.ndarray:
        """Samples as they lie in the file, for pings that all have the same number."""
        channel = self.channels[side]
        stored = np.zeros((len(pings), int(pings[f"{side}_samples"][0])), channel.sample_type)
        with channel.path.open("rb") as file:
            for row, offset in zip(stored.view(np.uint8), pings[f"{side}_offset"].astype(np.int64).tolist()):
                file.seek(offset)
                file.readinto(row)
        return stored

    def amplitudes(self, pings: np.ndarray, side: str) -> np.ndarray:
        """From near to far, for pings that all have the same number of samples."""
        channel = self.channels[side]
        amplitudes = channel.decode(self.stored(pings, side))
        scale = np.exp2(-pings[f"{side}_weight"].clip(-32, 32)).astype(np.float32)
        return (amplitudes[:, ::-1] if channel.far_to_near else amplitudes) * scale[:, None]

    def slant_cells(self, pings: np.ndarray, cell: float, most: int = 2**15) -> dict[str, np.ndarray]:
        """For each side that these pings have, amplitudes averaged into cells of `cell` metres from the sonar on."""
        sides = [side for side in self.channels if pings[f"{side}_samples"].any()]
        return {side: self._in_cells(pings, side, cell, most) for side in sides}

    def rows_with(self, side: str) -> np.ndarray:
        return np.flatnonzero(self.pings[f"{side}_samples"])

    def excerpts(self, count: int = 12, length: int = 24) -> list[np.ndarray]:
        """Short runs of pings from all over the log, to learn from before reading it whole."""
        starts = np.linspace(0, max(len(self.pings) - length, 0), count).astype(int)
        return [self.pings[start : start + length] for start in np.unique(starts)]

    def _in_cells(self, pings: np.ndarray, side: str, cell: float, most: int) -> np.ndarray:
        """Some sonars vary their samples by the ping."""
        shapes = np.rint([pings[f"{side}_samples"], pings[f"{side}_start"] / cell, pings[f"{side}_range"] / cell])
        kinds, kind_of = np.unique(shapes.T.astype(int), axis=0, return_inverse=True)
        cells = np.zeros((len(pings), min(max(kinds[:, 2].max(), 2), most)), np.float32)
        for kind, (count, skipped, reach) in enumerate(kinds.tolist()):
            if count and skipped < cells.shape[1]:
                rows, width = np.flatnonzero(kind_of == kind), max(reach - skipped, 2)
                method = cv2.INTER_AREA if width < count else cv2.INTER_LINEAR
                resized = cv2.resize(self.amplitudes(pings[rows], side), (width, len(rows)), interpolation=method)
                beyond = max(cells.shape[1] - skipped - width, 0)
                padded = cv2.copyMakeBorder(resized, 0, 0, skipped, beyond, cv2.BORDER_REPLICATE)
                cells[rows] = padded[:, : cells.shape[1]]
        return cells


def reach_of(pings: np.ndarray) -> np.ndarray:
    """Each ping's range, on the side where it is longer."""
    return np.maximum(*(pings[f"{side}_range"] for side in SIDES))


def start_of(pings: np.ndarray) -> np.ndarray:
    """The range of each ping's first sample, on the side where it is later."""
    return np.maximum(*(pings[f"{side}_start"] for side in SIDES))
