"""Changes to brightness, colour and noise."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS

_LUMA = np.array([0.114, 0.587, 0.299])


@TRANSFORMS.register_module()
class RandomTone(BaseTransform):
    """Varies gain, offset, gamma, saturation and white balance, each by up to the given amount.

    It takes grey images too, and with `tint=0` they stay grey.
    """

    def __init__(
        self, gain: float = 0.3, offset: float = 20.0, gamma: float = 0.3, saturation: float = 0.4, tint: float = 0.08
    ) -> None:
        self.limits = np.array([gain, offset, gamma, saturation])
        self.tint = tint

    def transform(self, results: dict) -> dict:
        gain, offset, gamma, saturation = np.random.uniform(-self.limits, self.limits)
        curve = 255 * np.linspace(0, 1, 256) ** np.exp(gamma) * np.exp(gain) + offset
        image = cv2.LUT(results["img"], np.rint(curve).clip(0, 255).astype(np.uint8))
        if image.ndim == 3 and (saturation or self.tint):
            mix = (1 + saturation) * np.eye(3) - saturation * _LUMA
            image = cv2.transform(image, mix * (1 + np.random.uniform(-self.tint, self.tint, (3, 1))))
        results["img"] = image
        return results


@TRANSFORMS.register_module()
class RayleighNoise(BaseTransform):
    """Adds zero-mean Rayleigh noise, the same in every channel, as BHP-UNet's robustness test does.

    Args:
        sigma: The noise's standard deviation in grey levels, or a range to draw it from.
    """

    def __init__(self, sigma: float | Sequence[float] = 60.0, prob: float = 1.0) -> None:
        self.sigma = np.broadcast_to(sigma, 2)
        self.prob = prob

    def transform(self, results: dict) -> dict:
        if np.random.random() < self.prob:
            image = results["img"]
            unit = rayleigh_noise(np.random, image.shape[:2])
            noise = (np.random.uniform(*self.sigma) * unit).astype(np.float32)
            noisy = image + (noise[..., None] if image.ndim == 3 else noise)
            results["img"] = np.rint(noisy).clip(0, 255).astype(np.uint8)
        return results


def rayleigh_noise(rng: Any, shape: tuple[int, ...]) -> np.ndarray:
    """With a mean of 0 and a standard deviation of 1."""
    return (rng.rayleigh(size=shape) - np.sqrt(np.pi / 2)) / np.sqrt(2 - np.pi / 2)
