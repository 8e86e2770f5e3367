"""From (C, h, w) class scores to masks and probabilities, a plane at a time, which is how numpy is fast."""

from __future__ import annotations

import cv2
import numpy as np


def best_class(scores: np.ndarray, size: tuple[int, ...] | None = None) -> np.ndarray:
    """The argmax, after resizing the scores to (height, width)."""
    size = size or scores.shape[1:]
    mask = np.zeros(size, np.uint8)
    best: np.ndarray | float = 0.0
    for index in range(1, len(scores)):
        # Resizing is linear, so resizing each lead over class 0 saves one plane.
        lead = cv2.resize(scores[index] - scores[0], size[::-1], interpolation=cv2.INTER_LINEAR)
        np.maximum(mask, (lead > best).view(np.uint8) * np.uint8(index), out=mask)
        if index + 1 < len(scores):
            best = np.maximum(lead, best, out=lead)
    return mask


def probabilities(logits: np.ndarray) -> np.ndarray:
    odds = logits - logits.max(axis=0)
    np.exp(odds, out=odds)
    return np.divide(odds, odds.sum(axis=0), out=odds)
