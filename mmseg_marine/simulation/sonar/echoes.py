"""What one side of a sonar hears. Rows are pings; columns run outward from the track."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TypeVar

import cv2
import numpy as np

Key = TypeVar("Key")


def insonify(
    ground_range: np.ndarray,
    altitude: np.ndarray | float,
    surface: tuple[np.ndarray, np.ndarray, Mapping[Key, np.ndarray]],
    bin_of: Callable[[np.ndarray], np.ndarray],
    bins: int,
    lambert: float = 0.7,
) -> tuple[np.ndarray, dict[Key, np.ndarray]]:
    """Each bin's power relative to a flat, plain seabed, and the bins that show each hull.

    Args:
        surface: What `Seabed.sample` gives at `ground_range`, which should be finer than the bins.
        bin_of: From slant range to a fractional bin. High ground is nearer, so it lies over what is before it.
        lambert: The power of the cosine of incidence.
    """
    relief, reflectivity, footprints = surface
    power, position = _returns(ground_range, altitude - relief, bin_of, lambert)
    flat, flat_position = _returns(ground_range, np.atleast_2d(altitude), bin_of, lambert)
    expected = _binned(flat, flat_position, bins)
    # The water column has no flat seabed to compare with, so what rises into it takes the level of the first return.
    expected = np.maximum.accumulate(expected[:, ::-1], axis=1)[:, ::-1].clip(1e-12)
    shown, columns = {}, np.arange(bins)
    for hull, footprint in footprints.items():
        # From a hull's first echo to its last: with the dark of its holds, and without the shadow behind it.
        heard = footprint & (power > 0)
        first, last = np.where(heard, position, np.inf).min(axis=1), np.where(heard, position, -np.inf).max(axis=1)
        shown[hull] = (columns >= first[:, None] - 0.5) & (columns <= last[:, None] + 0.5)
    return _binned(power * reflectivity, position, bins) / expected, shown


def _returns(
    ground_range: np.ndarray, depth: np.ndarray, bin_of: Callable[[np.ndarray], np.ndarray], lambert: float
) -> tuple[np.ndarray, np.ndarray]:
    # A facet gets the part of the beam between the highest angle that was blocked before it and its own.
    angle = np.arctan2(ground_range, depth)
    intercepted = np.diff(np.maximum.accumulate(angle, axis=1), axis=1, prepend=angle[:, :1])
    slope = np.arctan2(-np.diff(depth, axis=1, prepend=depth[:, :1]), ground_range[1] - ground_range[0])
    return intercepted * np.cos(angle - slope).clip(0.02) ** lambert, bin_of(np.hypot(ground_range, depth))


def _binned(power: np.ndarray, position: np.ndarray, bins: int) -> np.ndarray:
    position = position.clip(-1, bins) + 1
    lower = position.astype(np.intp)
    upper_share = position - lower
    index = (lower + np.arange(len(power))[:, None] * (bins + 3)).ravel()
    total = sum(
        np.bincount(index + step, (power * share).ravel(), len(power) * (bins + 3))
        for step, share in enumerate((1 - upper_share, upper_share))
    )
    return np.reshape(total, (len(power), -1))[:, 1 : bins + 1].astype(np.float32)


def spread_beam(power: np.ndarray, far_blur: float) -> np.ndarray:
    """The beam widens with range, to `far_blur` pings at the last bin."""
    wide = cv2.GaussianBlur(power, (1, 0), 0, sigmaY=max(far_blur, 0.01))
    return power + (wide - power) * np.linspace(0, 1, power.shape[1], dtype=np.float32)


def beam_pattern(rng: np.random.Generator, angle: np.ndarray) -> np.ndarray:
    """Power against the angle from straight down: a main lobe that is tilted outward, and its side lobes."""
    return 0.15 + np.sinc((angle - np.radians(rng.uniform(45, 75))) / np.radians(rng.uniform(35, 80))) ** 2


def speckle(rng: np.random.Generator, shape: tuple[int, ...], looks: float) -> np.ndarray:
    """Power with a mean of 1. With one look its amplitude is Rayleigh's."""
    return rng.standard_gamma(looks, shape, np.float32) / np.float32(looks)
