"""From a log's pings to echoes of even gain, with the bottom tracked and the pings that show no seabed marked."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import median_filter

from ..parallel import map_in_threads
from .bottom import TOO_SHALLOW_M, Bottom, track_bottom
from .disk import MOST_PIXELS, scratch_raster
from .echoes import Echoes, outward_columns
from .gain import Gain
from .gaps import Spacing, State
from .logs.log import SIDES, Log, reach_of, start_of
from .navigation import Track
from .tone import for_people
from .water_column import echo_tops

_BLOCK_M, _BLOCK_SAMPLES = 200, 2**22
_CELL_M, _MOST_CELLS = 0.075, 2048  # In which the bottom and the gain are found.
_MOST_COLUMNS = 4096
_HIGHEST_M = 1000
_OVER_NOISE = 3


class Corrected(NamedTuple):
    """For each ping: its altitude, or 0; and for each side its state, and the range of an echo in the water, or NaN."""

    echoes: Echoes
    altitude: np.ndarray
    states: dict[str, np.ndarray]
    tops: dict[str, np.ndarray]
    notes: list[str]


class _Block(NamedTuple):
    """`setting` numbers the stretches with one range."""

    pings: slice
    setting: int


def correct(log: Log, track: Track, reach: float, scratch: Path) -> Corrected:
    """Reads the log twice: to learn its bottom and its gain, and then to level it, out to `reach` metres."""
    count, cell = len(log.pings), max(_CELL_M, reach / _MOST_CELLS)
    most = int(reach / cell) + 1
    spacing, gain = Spacing(track, reach_of(log.pings)), Gain(reach)
    blocks = list(_blocks(log.pings, track.distance))
    recorded = log.pings["altitude"]
    altitude = np.where((recorded > 0) & (recorded < _HIGHEST_M), recorded, 0)
    nadir = np.zeros(count) if log.in_ground_range else altitude
    is_tracked = log.keeps_water_column or (not log.in_ground_range and _has_water_column(log, cell, most))
    states = {side: np.full(count, State.MISSING, np.uint8) for side in log.channels}
    tops = {side: np.full(count, np.nan) for side in log.channels}

    def read(block: _Block) -> tuple[dict[str, np.ndarray], Bottom | None]:
        traces = log.slant_cells(log.pings[block.pings], cell, most)
        return traces, track_bottom(traces, cell) if is_tracked else None

    for (rows, setting), (traces, bottom) in zip(blocks, map_in_threads(read, blocks, workers=2), strict=True):
        pings = log.pings[rows]
        if bottom is not None:
            altitude[rows] = np.where(np.isnan(bottom.altitude), altitude[rows], bottom.altitude)
        # In the shallows, the water column is too thin to be told from the sonar's own pulse.
        is_shallow = (altitude[rows] > 0) & (altitude[rows] < TOO_SHALLOW_M)
        for side, trace in traces.items():
            faults = {
                State.MISSING: (pings[f"{side}_samples"] == 0) | track.waiting[rows],
                State.SILENT: np.ptp(trace, axis=1) <= 1e-4 * trace.max(axis=1),
                State.TOO_FAST: spacing.too_fast[rows],
                State.NO_BOTTOM: np.zeros(len(pings), bool) if bottom is None else ~(bottom.heard[side] | is_shallow),
            }
            states[side][rows] = np.select(list(faults.values()), list(faults), State.USED)
            used = np.flatnonzero(states[side][rows] == State.USED)
            if not len(used):
                continue
            at = rows.start + used
            ranges = np.minimum(pings[f"{side}_range"][used], reach)
            gain.learn(
                side, trace[used], cell, altitude=nadir[at], reach=ranges, distance=track.distance[at], setting=setting
            )
            if is_tracked:
                tops[side][at] = echo_tops(trace[used], cell, altitude[at])
    gain.fit()
    grey, fine_cell = _levelled(log, blocks, gain, track.distance, nadir, reach, scratch)
    reaches = {
        side: np.where(state == State.USED, np.minimum(log.pings[f"{side}_range"], reach), 0)
        for side, state in states.items()
    }
    echoes = Echoes(grey, fine_cell, track.distance, nadir, reaches, spacing)
    return Corrected(echoes, altitude, states, tops, _altitude_notes(log, altitude, is_tracked))


def _levelled(
    log: Log, blocks: list[_Block], gain: Gain, distance: np.ndarray, nadir: np.ndarray, reach: float, scratch: Path
) -> tuple[np.ndarray, float]:
    """The grey levels of `Echoes`, and the size of their cells."""
    cell = max(_sample_size(log), reach / _MOST_COLUMNS, 2.01 * reach * len(log.pings) / MOST_PIXELS)
    half = max(round(reach / cell), 2)
    grey = scratch_raster((len(log.pings), 2 * half), scratch, log.path)

    def level(block: _Block) -> None:
        rows, setting = block
        pings, levelled = log.pings[rows], {}
        for side, cells in log.slant_cells(pings, cell, half).items():
            slant = (np.arange(cells.shape[1]) + 0.5) * cell
            levelled[side] = cv2.multiply(cells, gain.of(side, distance[rows], nadir[rows], setting, slant))
        evenness = gain.of_each_ping(levelled, cell, nadir[rows], np.minimum(reach_of(pings), reach))
        for side, cells in levelled.items():
            is_heard = np.arange(cells.shape[1]) < np.rint(pings[f"{side}_range"] / cell).astype(int)[:, None]
            grey[rows, outward_columns(side, half)][:, : cells.shape[1]] = (
                for_people(cells * evenness[:, None]) * is_heard
            )

    list(map_in_threads(level, blocks, workers=2))
    return grey, cell


def _sample_size(log: Log) -> float:
    """In metres, where the range is short."""
    sizes = []
    for side in log.channels:
        start, reach, samples = (
            log.pings[f"{side}_{name}"][log.rows_with(side)] for name in ("start", "range", "samples")
        )
        sizes.append((reach - start) / samples)
    return float(np.percentile(np.concatenate(sizes), 10, method="lower"))


def _has_water_column(log: Log, cell: float, most: int) -> bool:
    """Where the log has one, pings without it have lost the bottom. Some logs have it cut out or blanked."""
    if np.mean((log.pings["altitude"] > 0) & (log.pings["altitude"] < start_of(log.pings))) > 0.5:
        return False
    excerpts = [log.slant_cells(pings, cell, most) for pings in log.excerpts()]
    has_bottom = np.array([np.isfinite(track_bottom(sides, cell).altitude).any() for sides in excerpts])
    loudness = np.array([np.mean([cells.mean() for cells in sides.values()]) for sides in excerpts])
    # Where the water is mostly deeper than the range, the little seabed that there is stands out from the noise.
    return bool(has_bottom.mean() > 0.1 or (loudness[has_bottom] > _OVER_NOISE * np.median(loudness)).any())


def _altitude_notes(log: Log, altitude: np.ndarray, is_tracked: bool) -> list[str]:
    if not is_tracked:
        if log.in_ground_range:
            return []
        if altitude.any():
            return ["It shows no water column, so its recorded altitude is used."]
        return [
            "It shows no water column and gives no altitude, and is taken to be all seabed. If the water was deeper "
            "than the range, it is only noise and its area was not searched: look at its imagery."
        ]
    both = (altitude > 0) & (log.pings["altitude"] > 0)
    if both.mean() > 0.5 and not 2 / 3 < (ratio := np.median(altitude[both] / log.pings["altitude"][both])) < 3 / 2:
        return [f"The bottom's echo lies at {ratio:.1f} times the recorded altitude. The echo is used."]
    return []


def _blocks(pings: np.ndarray, distance: np.ndarray) -> Iterator[_Block]:
    """Stretches with one range setting, cut evenly to a size that suits the memory."""
    reach = median_filter(reach_of(pings), 31, mode="nearest")
    edges = [0, *(np.flatnonzero(np.abs(np.diff(reach)) > 0.08 * reach[1:]) + 1).tolist(), len(pings)]
    for setting, (start, stop) in enumerate(pairwise(edges)):
        width = max(*(pings[f"{side}_samples"][start:stop].max() for side in SIDES), 2048)
        parts = max((distance[stop - 1] - distance[start]) / _BLOCK_M, (stop - start) * width / _BLOCK_SAMPLES)
        cuts = np.unique(np.linspace(start, stop, int(parts) + 2).astype(int)).tolist()
        yield from (_Block(slice(first, last), setting) for first, last in pairwise(cuts))
