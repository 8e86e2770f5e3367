"""A side-scan tile: a seabed with rocks and hulls, lit from one side, with shadows and speckle."""

from __future__ import annotations

import numpy as np

from ..datasets.textures import smooth_noise


def sonar_scene(rng: np.random.Generator, width: int, height: int) -> tuple[np.ndarray, np.ndarray]:
    """A grey image and its mask, which covers the hulls and not their shadows. Heights are in pixels."""
    shape, scale = (height, width), min(width, height)
    rows, columns = np.mgrid[:height, :width].astype(np.float32)
    crests = rng.uniform(0.2, 0.7) * (columns + rng.uniform(-1, 1) * rows) + 2 * smooth_noise(rng, shape, (4, 4))
    relief = 0.004 * scale * smooth_noise(rng, shape, (3, 3), 3) + rng.uniform(0, 0.25) * np.sin(crests)
    relief += 0.02 * scale * (smooth_noise(rng, shape, (30, 30)) - 2.1).clip(0)  # Rocks.
    reflectivity = np.exp(0.15 * smooth_noise(rng, shape, (4, 4), 3))

    mask = np.zeros(shape, bool)
    for _ in range(rng.integers(1, 4)):
        hull = _hull(rng, rows, columns, scale)
        relief = np.maximum(relief, np.where(hull > 0, hull, relief))
        mask |= hull > 0
    reflectivity[mask] *= rng.uniform(1.6, 2.4)

    # The sonar flies left of the tile. A point is in shadow if a nearer one rises above its line of sight.
    altitude, ranges = scale * rng.uniform(0.3, 0.5), columns + scale * rng.uniform(0.5, 1)
    depression = (altitude - relief) / ranges
    lit = depression <= np.minimum.accumulate(depression, axis=1)
    grazing = np.sin(np.arctan(depression) + np.arctan(np.gradient(relief, axis=1))).clip(0)
    echo = reflectivity * np.sqrt(grazing / np.sin(np.arctan(altitude / ranges))) * lit + 0.08
    image = (rng.uniform(65, 100) * echo * np.sqrt(rng.gamma(3, 1 / 3, shape))).clip(0, 255).astype(np.uint8)
    side = rng.choice([-1, 1])
    return image[:, ::side].copy(), mask[:, ::side].astype(np.uint8)


def _hull(rng: np.random.Generator, rows: np.ndarray, columns: np.ndarray, scale: int) -> np.ndarray:
    row, column = rng.uniform(0.15, 0.85, 2) * rows.shape
    heading, half_length = rng.uniform(0, 2 * np.pi), scale * rng.uniform(0.1, 0.24)
    along = ((columns - column) * np.cos(heading) + (rows - row) * np.sin(heading)) / half_length
    across = ((rows - row) * np.cos(heading) - (columns - column) * np.sin(heading)) / half_length
    half_beam = rng.uniform(0.2, 0.32) * (1 - np.abs(along) ** np.where(along > 0, 2.2, 6))
    ribs = 1 + 0.04 * np.sin(along * rng.uniform(15, 30))
    gunwale = 1 + 0.08 * (np.abs(across) > 0.7 * half_beam)
    return (np.abs(across) < half_beam) * half_length * rng.uniform(0.1, 0.22) * ribs * gunwale
