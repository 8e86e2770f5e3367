"""A ship that tows a sonar past wrecks whose places and sizes are known. x is east and y is north."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .hulls import Hull, concrete_mat, whole_hull

_KNOT = 1852 / 3600


@dataclass(frozen=True)
class Line:
    """`turn` is in degrees a minute, to starboard. Altitude swings by a tenth."""

    seconds: float = 150.0
    knots: float = 4.0
    heading: float = 30.0
    turn: float = 0.0
    layback: float = 0.0
    range_m: float = 50.0
    altitude: float = 10.0
    latitude: float = 54.0
    longitude: float = 7.0


@dataclass
class Voyage:
    """For each ping. The heading is the fish's, in radians."""

    time: np.ndarray
    ship: np.ndarray
    fish: np.ndarray
    heading: np.ndarray
    altitude: np.ndarray


def sail(line: Line) -> Voyage:
    interval = line.range_m / 750
    time = np.arange(0, line.seconds, interval)
    course = np.radians(line.heading + line.turn * time / 60)
    ship = np.cumsum(np.column_stack([np.sin(course), np.cos(course)]), axis=0) * line.knots * _KNOT * interval
    fish, heading = ship.copy(), course.copy()
    if line.layback:
        behind = ship[0] - line.layback * np.array([np.sin(course[0]), np.cos(course[0])])
        for ping, ahead in enumerate(ship):  # The cable stays taut, and drags the fish straight at the ship.
            cable = ahead - behind
            fish[ping] = behind = ahead - cable * line.layback / np.hypot(*cable)
            heading[ping] = np.arctan2(*cable)
    return Voyage(time, ship, fish, heading, line.altitude * (1 + 0.1 * np.sin(time / 25)))


def sink_wrecks(rng: np.random.Generator, line: Line, voyage: Voyage) -> list[Hull]:
    """Whole hulls on alternate sides, each inside the swath with its shadow."""
    count = int(line.seconds * line.knots * _KNOT / (1.4 * line.range_m))
    hulls = []
    for number in range(count):
        ping = int((number + 0.5) / count * len(voyage.time))
        across = (-1) ** number * rng.uniform(0.4, 0.52) * line.range_m
        x, y = voyage.fish[ping] + across * np.array([np.cos(voyage.heading[ping]), -np.sin(voyage.heading[ping])])
        length = rng.uniform(0.24, 0.42) * line.range_m
        hulls.append(
            whole_hull(rng, x, y, length, length * rng.uniform(0.22, 0.32), line.altitude * rng.uniform(0.1, 0.2))
        )
    return hulls


def lay_clutter(rng: np.random.Generator, line: Line, voyage: Voyage, wrecks: Sequence[Hull]) -> list[Hull]:
    """A concrete mat across the track from each wreck."""
    mats = []
    for wreck in wrecks:
        abeam = voyage.fish[np.linalg.norm(voyage.fish - (wreck.x, wreck.y), axis=1).argmin()]
        x, y = abeam - (np.array([wreck.x, wreck.y]) - abeam) * rng.uniform(0.9, 1.3)
        mats.append(
            concrete_mat(rng, x, y, rng.uniform(0.2, 0.36) * line.range_m, line.altitude * rng.uniform(0.06, 0.14))
        )
    return mats
