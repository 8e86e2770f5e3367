"""Wrecks, each a small height field in its own frame: columns from stern to bow, rows across."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from ...imaging.textures import smooth_noise

_CELLS = 256
KINDS = ("decked", "open", "ribbed", "upturned")


@dataclass(eq=False)
class Hull:
    """`heading` is in radians, clockwise from +y. `relief` is 0 outside the hull."""

    x: float
    y: float
    heading: float
    length: float
    relief: np.ndarray
    reflectivity: np.ndarray

    @property
    def beam(self) -> float:
        return float(self.relief.any(axis=1).sum() * self.length / _CELLS)

    def cells_of(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sin, cos = (np.float32(f(self.heading) * _CELLS / self.length) for f in (np.sin, np.cos))
        x, y = x - np.float32(self.x), y - np.float32(self.y)
        rows, columns = self.relief.shape
        return x * sin + y * cos + (columns - 1) / 2, x * cos - y * sin + (rows - 1) / 2


def whole_hull(rng: np.random.Generator, x: float, y: float, length: float, beam: float, height: float) -> Hull:
    """An upright ship or barge with a level deck, whose true size is known."""
    along, across, half_beam = _outline(rng, beam / length, pointed=rng.random() < 0.6)
    holds = rng.uniform(0, 0.6) * _fittings(rng, along.shape) * (np.abs(across) < 0.75 * half_beam)
    relief = height * (np.abs(across) < half_beam) * (1 - holds)
    reflectivity = np.exp(rng.uniform(0.5, 1.8) + rng.uniform(0, 0.5) * smooth_noise(rng, along.shape, (8, 40), 2))
    reflectivity = reflectivity.astype(np.float32)
    return Hull(x, y, rng.uniform(0, 2 * np.pi), length, relief.astype(np.float32), reflectivity)


def concrete_mat(rng: np.random.Generator, x: float, y: float, length: float, height: float) -> Hull:
    """Rows of blocks, as are laid over a pipeline. It has the size and the ribs of a wreck, and is none."""
    rows = round(_CELLS * rng.uniform(0.3, 0.45))
    across, along = np.indices((rows, _CELLS)) * rng.integers(9, 14) / _CELLS % 1
    blocks = np.minimum(np.minimum(across, 1 - across), np.minimum(along, 1 - along)) > 0.14
    relief = np.pad(height * (0.55 + 0.45 * blocks[1:-1, 1:-1]), 1).astype(np.float32)
    reflectivity = np.where(blocks, np.exp(rng.uniform(0.8, 1.5)), 0.5).astype(np.float32)
    return Hull(x, y, rng.uniform(0, 2 * np.pi), length, relief, reflectivity)


def wreck_pieces(rng: np.random.Generator, x: float, y: float, length: float) -> list[Hull]:
    """A hull of any kind: intact, decayed, half buried or broken in two."""
    slenderness = rng.uniform(0.15, 0.38)
    if rng.random() < 0.25:
        return [whole_hull(rng, x, y, length, length * slenderness, length * slenderness * rng.uniform(0.15, 0.6))]
    along, across, half_beam = _outline(rng, slenderness, pointed=rng.random() < 0.85)
    shape = along.shape
    half_beam = half_beam + rng.uniform(0, 0.06) * smooth_noise(rng, shape, (2, 10), 3)
    inward = half_beam - np.abs(across)
    kind = rng.choice(KINDS, p=(0.3, 0.45, 0.15, 0.1))
    relief, timber = _structure(rng, kind, along, across, inward, half_beam)

    rubble = _rubble(rng, shape) * (smooth_noise(rng, shape, (2, 4)) > rng.uniform(-1.5, 1.2))
    relief = relief + rubble * rng.uniform(0.05, 0.4)
    relief *= 1 - rng.uniform(0, 0.8) * smooth_noise(rng, shape, (2, 7), 2).clip(0, 1)  # Collapse.
    relief *= (1 + rng.uniform(-0.5, 0.5) * across + rng.uniform(0, 0.3) * along**2).clip(0.1)  # List and sheer.
    relief = np.where(inward > 0, relief.clip(0.01), 0)
    if rng.random() < 0.25:
        sunk = (rng.choice([-1, 1]) * along + rng.uniform(-0.4, 0.4) * across - rng.uniform(0, 0.5)) * 2.5
        relief *= (1 - sunk).clip(0, 1)
    relief = (relief * length * slenderness * np.exp(rng.uniform(np.log(0.06), np.log(0.55)))).astype(np.float32)

    growth = np.exp(rng.uniform(0.1, 0.8) * smooth_noise(rng, shape, (rng.uniform(4, 30), rng.uniform(8, 60)), 2))
    planks = 1 + rng.uniform(0, 0.5) * np.sin(across / half_beam.clip(0.2) * rng.uniform(15, 45))
    exposed = np.maximum(timber, rubble > 0.1)
    reflectivity = np.where(exposed, np.exp(rng.uniform(-0.2, 1.6)) * growth * planks, rng.uniform(0.6, 1.3))
    hull = Hull(x, y, rng.uniform(0, 2 * np.pi), length, relief, reflectivity.astype(np.float32))
    if rng.random() > 0.2:
        return [hull]
    fore = along + 0.06 * smooth_noise(rng, shape, (8, 2), 2) > rng.uniform(-0.4, 0.4)
    gap = rng.uniform(0.03, 0.15) * length
    moved = x + gap * np.sin(hull.heading), y + gap * np.cos(hull.heading), hull.heading + rng.uniform(-0.6, 0.6)
    hull.relief = relief * ~fore
    return [hull, Hull(*moved, length, relief * fore, hull.reflectivity)]


def touching_wrecks(rng: np.random.Generator, x: float, y: float, length: float) -> list[list[Hull]]:
    """Two hulls, side by side or with the end of one against the side of the other."""
    first, second = _unbroken(rng, x, y, length), _unbroken(rng, x, y, length * rng.uniform(0.6, 1.1))
    turn = rng.normal(0, 0.12) if rng.random() < 0.5 else rng.uniform(0.5, np.pi - 0.5)
    second.heading = first.heading + turn + rng.choice([0, np.pi])
    reach = np.hypot(second.length * np.sin(turn), second.beam * np.cos(turn))
    abeam = rng.choice([-1, 1]) * (first.beam + reach) / 2 * rng.uniform(0.85, 1.05)
    ahead = rng.uniform(-0.3, 0.3) * length
    sin, cos = np.sin(first.heading), np.cos(first.heading)
    second.x, second.y = x + ahead * sin + abeam * cos, y + ahead * cos - abeam * sin
    return [[first], [second]]


def _unbroken(rng: np.random.Generator, x: float, y: float, length: float) -> Hull:
    while len(pieces := wreck_pieces(rng, x, y, length)) > 1:
        pass
    return pieces[0]


def _outline(rng: np.random.Generator, slenderness: float, pointed: bool) -> tuple[np.ndarray, ...]:
    """Coordinates that are ±1 at the ends and at the widest point, and the half beam in the latter."""
    rows = round(_CELLS * slenderness)
    row, column = np.indices((rows + 16, _CELLS + 8), np.float32)
    along, across = (column - column.mean()) * 2 / _CELLS, (row - row.mean()) * 2 / rows
    bow, stern = (rng.uniform(1.8, 4), rng.choice([2.5, 4, 8, 30])) if pointed else rng.uniform(6, 30, 2)
    return along, across, np.where(np.abs(along) < 1, 1 - np.abs(along) ** np.where(along > 0, bow, stern), -1)


def _structure(
    rng: np.random.Generator, kind: str, along: np.ndarray, across: np.ndarray, inward: np.ndarray, half: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Heights up to about 1, and where the hull's own material shows through the sediment."""
    shape = along.shape
    wall = inward < rng.uniform(0.05, 0.22)
    ribs = np.sin(along * rng.uniform(25, 90)) > rng.uniform(0, 0.7)
    ribs &= smooth_noise(rng, shape, (2, 8)) > rng.uniform(-2, 0.3)
    bilge = (np.abs(across) / half.clip(0.05)).clip(0, 1) ** 2
    if kind == "upturned":
        keel = np.abs(across) < 0.05
        return np.sqrt(1 - bilge) * half.clip(0) ** 0.3 + 0.1 * keel + 0.02 * ribs, np.ones(shape, bool)
    if kind == "ribbed":
        frame = ribs | (np.abs(across) < 0.07) | (wall & (smooth_noise(rng, shape, (2, 5)) > rng.uniform(-1, 1)))
        return frame * (0.25 + 0.6 * bilge), frame
    if kind == "decked":
        deck = rng.uniform(0.7, 0.95)
        fittings = _fittings(rng, shape) * rng.uniform(0.2, 0.9) - _fittings(rng, shape) * deck
        return np.where(wall, 1, deck + fittings), wall | (rng.random() < 0.7)
    beams = np.sin(along * rng.uniform(10, 45) + rng.uniform(0, 6)) > rng.uniform(0.88, 0.98)
    beams &= smooth_noise(rng, shape, (1, 5)) > rng.uniform(-1, 1.5)
    floor = rng.uniform(0, 0.6) + rng.uniform(0, 0.4) * bilge + rng.choice([0, 0.08]) * ribs
    return np.where(wall | beams, 1, floor), wall | beams | (rng.random() < 0.4)


def _fittings(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Boxes along the centre line, of heights up to 1: deckhouses, or holds when subtracted."""
    boxes = np.zeros(shape, np.float32)
    for _ in range(rng.integers(1, 6)):
        centre = np.array([rng.uniform(0.15, 0.8), rng.normal(0.5, 0.04)]) * shape[::-1]
        half = np.array([rng.uniform(0.01, 0.09), rng.uniform(0.04, 0.27)]) * shape[::-1]
        cv2.rectangle(boxes, (centre - half).astype(int), (centre + half).astype(int), rng.uniform(0.3, 1), -1)
    return boxes


def _rubble(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    rubble = (smooth_noise(rng, shape, (shape[0] / 4, shape[1] / 4), 2) - rng.uniform(0.3, 1.6)).clip(0, 1)
    for _ in range(rng.integers(0, 40)):
        start, angle = rng.random(2) * shape[::-1], rng.normal(rng.choice([0, np.pi / 2]), 0.4)
        end = start + rng.uniform(8, 50) * np.array([np.cos(angle), np.sin(angle)])
        cv2.line(rubble, start.astype(int), end.astype(int), rng.uniform(0.3, 1), int(rng.integers(1, 3)))
    return rubble
