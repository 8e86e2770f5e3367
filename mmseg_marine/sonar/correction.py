"""From pings to a picture of the seabed in square pixels: no water column, true ground range, and even gain."""

from __future__ import annotations

from collections.abc import Iterator
from typing import BinaryIO

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

from .bottom import log_level, track_bottom
from .xtf import SIDES, XtfLog

SEABED_LEVEL = 100
_GAMMA = 0.8
_BLOCK_M, _BLOCK_SAMPLES = 200, 2**23
_GAIN_SMOOTHING_M = 1.5


def correct(log: XtfLog, distance: np.ndarray, pixel: float, picture: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Fills `picture`, whose row r lies r pixels along the track, with port on its left. 0 is no data.

    Returns the altitude that was used for each ping, which is 0 where none is known, and notes for the user.
    """
    half, cell = picture.shape[1] // 2, pixel / 2
    altitude, untracked = np.zeros(len(distance)), 0
    with log.path.open("rb") as file:
        reversed_sides = _stored_far_to_near(log, file)
        for first, last in _blocks(log.pings, distance, 2 * half):
            pings = log.pings[first:last]
            sides = [side for side in SIDES if pings[f"{side}_samples"].any()]
            traces = {side: _in_cells(log, file, pings, side, side in reversed_sides, cell, 2 * half) for side in sides}
            if not log.in_ground_range:
                tracked = track_bottom(list(traces.values()), cell)
                recorded = np.where((pings["altitude"] > 0) & (pings["altitude"] < 1000), pings["altitude"], 0)
                altitude[first:last] = np.where(np.isnan(tracked), recorded, tracked)
                untracked += np.isnan(tracked).sum()
            end = len(picture) if last == len(distance) else int(np.ceil(distance[last] / pixel))
            rows = np.arange(int(np.ceil(distance[first] / pixel)), end)
            for side, trace in traces.items() if len(rows) else ():
                ground = _on_ground(trace, pings[f"{side}_range"], altitude[first:last], half, pixel)
                amplitude, heard = (_along_track(values, distance[first:last] / pixel, rows) for values in ground)
                outward = np.s_[half - 1 :: -1] if side == "port" else np.s_[half:]
                picture[rows[0] : rows[-1] + 1, outward] = _levelled(amplitude, heard, pixel)
    note = f"{untracked} pings show no water column. They use the recorded altitude, or none."
    return altitude, [note] if untracked else []


def _blocks(pings: np.ndarray, distance: np.ndarray, cells: int) -> Iterator[tuple[int, int]]:
    """Stretches with one range setting, cut evenly so that each has enough seabed to measure the gain on."""
    reach = median_filter(np.maximum(*(pings[f"{side}_range"] for side in SIDES)), 31, mode="nearest")
    edges = [0, *(np.flatnonzero(np.abs(np.diff(reach)) > 0.05 * reach[1:]) + 1).tolist(), len(pings)]
    for start, stop in zip(edges, edges[1:]):
        width = max(*(pings[f"{side}_samples"][start:stop].max() for side in SIDES), cells, 2048)
        parts = max((distance[stop - 1] - distance[start]) / _BLOCK_M, (stop - start) * width / _BLOCK_SAMPLES)
        cuts = np.unique(np.linspace(start, stop, int(parts) + 2).astype(int)).tolist()
        yield from zip(cuts, cuts[1:])


def _stored_far_to_near(log: XtfLog, file: BinaryIO) -> set[str]:
    """Port usually is, and XTF has no flag for it. But the two sides' mean echoes must look alike."""
    both = log.pings[(log.pings["port_samples"] == log.pings["starboard_samples"])]
    if not len(both):
        return {"port"}
    both = both[both["port_samples"] == both["port_samples"][len(both) // 2]]
    port, starboard = (log_level(log.samples(file, both[:: len(both) // 100 + 1], side)).mean(axis=0) for side in SIDES)
    port, starboard = port - port.mean(), starboard - starboard.mean()
    return (
        set()
        if port @ starboard > port[::-1] @ starboard + 0.3 * np.linalg.norm(port) * np.linalg.norm(starboard)
        else {"port"}
    )


def _in_cells(
    log: XtfLog, file: BinaryIO, pings: np.ndarray, side: str, reverse: bool, cell: float, most: int
) -> np.ndarray:
    """Amplitudes averaged into slant cells that start at the sonar. Some sonars vary their samples by the ping."""
    shapes = np.rint([pings[f"{side}_samples"], pings[f"{side}_start"] / cell, pings[f"{side}_range"] / cell])
    kinds, kind_of = np.unique(shapes.T.astype(int), axis=0, return_inverse=True)
    cells = np.zeros((len(pings), min(max(kinds[:, 2].max(), 2), most)), np.float32)
    for kind, (count, skipped, reach) in enumerate(kinds.tolist()):
        if count:
            rows = np.flatnonzero(kind_of == kind)
            samples = np.ascontiguousarray(log.samples(file, pings[rows], side)[:, :: -1 if reverse else 1], np.float32)
            width = max(reach - skipped, 2)
            resized = cv2.resize(
                samples, (width, len(rows)), None, 0, 0, cv2.INTER_AREA if width < count else cv2.INTER_LINEAR
            )
            beyond = max(cells.shape[1] - skipped - width, 0)
            cells[rows] = cv2.copyMakeBorder(resized, 0, 0, skipped, beyond, cv2.BORDER_REPLICATE)[:, : cells.shape[1]]
    return cells


def _on_ground(
    trace: np.ndarray, reach: np.ndarray, altitude: np.ndarray, width: int, pixel: float
) -> tuple[np.ndarray, np.ndarray]:
    """Amplitudes at each pixel outward on a flat seabed, and 1 where the ping reached that far."""
    across = ((np.arange(width) + 0.5) * pixel).astype(np.float32)
    cells = np.hypot(across, altitude.astype(np.float32)[:, None]) * np.float32(2 / pixel) - np.float32(0.5)
    pings = np.broadcast_to(np.arange(len(trace), dtype=np.float32)[:, None], cells.shape)
    smooth = cv2.GaussianBlur(trace, (3, 1), 0)  # A pixel is two cells wide.
    heard = (cells <= np.minimum(reach * 2 / pixel, trace.shape[1])[:, None] - 1).astype(np.float32)
    return cv2.remap(smooth, cells, pings, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) * heard, heard


def _along_track(values: np.ndarray, position: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The mean of the pings within each row, whether they lie closer together than rows or further apart."""
    edges = np.interp(np.r_[rows, rows[-1] + 1] - 0.5, position, np.arange(len(position))) + 0.5
    centres, spans = (edges[1:] + edges[:-1]) / 2, np.diff(edges).clip(1) / 2
    total = np.concatenate([np.zeros((1, values.shape[1])), np.cumsum(values, axis=0, dtype=np.float64)])

    def sum_up_to(place: np.ndarray) -> np.ndarray:
        whole = np.minimum(place.astype(int), len(values) - 1)
        return total[whole] + values[whole] * (place - whole)[:, None]

    low, high = (centres - spans).clip(0, len(values)), (centres + spans).clip(0, len(values))
    return ((sum_up_to(high) - sum_up_to(low)) / (high - low)[:, None]).astype(np.float32)


def _levelled(amplitude: np.ndarray, heard: np.ndarray, pixel: float) -> np.ndarray:
    """Divides by the usual echo at each range. A quantile above the median is not moved by shadows."""
    valid = heard > 0.2
    amplitude = amplitude / np.maximum(heard, 0.2)  # A row may lack some of its pings.
    counts = valid.sum(axis=0)
    ranked = np.sort(np.where(valid, amplitude, np.inf), axis=0)
    usual = ranked[(0.6 * (counts - 1)).clip(0).astype(int), np.arange(len(counts))]
    known = np.flatnonzero((counts > 0) & (usual > 0))
    if not len(known):
        return valid.astype(np.uint8)
    profile = np.interp(np.arange(len(usual)), known, np.log(usual[known]))
    gain = np.exp(-gaussian_filter1d(profile, _GAIN_SMOOTHING_M / pixel, mode="nearest"))
    return to_grey(amplitude * gain) * valid


def to_grey(relative: np.ndarray) -> np.ndarray:
    """From amplitudes that are 1 on the usual seabed. 0 is kept for no data."""
    return (SEABED_LEVEL * relative.clip(0, 100) ** _GAMMA).clip(1, 255).astype(np.uint8)
