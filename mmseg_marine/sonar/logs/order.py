"""Whether a side is stored from near to far or the other way, in formats that have a custom but no flag for it."""

from __future__ import annotations

import cv2
import numpy as np

from ..bottom import LEAST_STEP, log_level, rises
from .log import Log

_CELLS, _WINDOW = 256, 4


def settle_order(log: Log) -> None:
    """Reverses each channel whose echoes show that it is stored against the custom that its reader assumed."""
    levels = {side: _levels(log, side) for side in log.channels}
    side = "starboard" if "starboard" in levels else "port"
    is_alone = len(levels) == 1
    outward, inward = (0.0, 0.0) if log.in_ground_range else (_rise(levels[side]), _rise(levels[side][:, ::-1]))
    # A bank or a quay also ends the echoes at once, so it takes more to overrule starboard's custom, which is firm.
    if inward >= 2 * max(outward, LEAST_STEP) and (side == "port" or outward < LEAST_STEP):
        _reverse(log, side)
        levels[side] = levels[side][:, ::-1]
    elif is_alone and side == "port" and outward < 2 * max(inward, LEAST_STEP):
        order = "far to near" if log.channels[side].far_to_near else "near to far"
        log.notes.append(f"Its echoes do not show which end is the sonar's. They are taken to run from {order}.")
    if not is_alone and _are_mirrored(levels["port"].mean(axis=0), levels["starboard"].mean(axis=0)):
        _reverse(log, "port")


def _levels(log: Log, side: str) -> np.ndarray:
    rows = log.rows_with(side)
    starts = np.linspace(0, len(rows) - 1, 16).astype(int)
    means = []
    for run in (log.pings[rows[start : start + 8]] for start in starts):
        alike = run[run[f"{side}_samples"] == run[f"{side}_samples"][0]]
        means.append(cv2.resize(log.amplitudes(alike, side), (_CELLS, 1), interpolation=cv2.INTER_AREA)[0])
    return log_level(np.array(means))


def _rise(levels: np.ndarray) -> float:
    """The usual step up from the water column to the seabed. Seen from the far end, it is a step down."""
    return float(np.median(rises(levels, _WINDOW).max(axis=1)))


def _are_mirrored(port: np.ndarray, starboard: np.ndarray) -> bool:
    """The two sides' mean echoes must look alike."""
    port, starboard = port - port.mean(), starboard - starboard.mean()
    return bool(port[::-1] @ starboard > port @ starboard + 0.3 * np.linalg.norm(port) * np.linalg.norm(starboard))


def _reverse(log: Log, side: str) -> None:
    log.channels[side].far_to_near = not log.channels[side].far_to_near
