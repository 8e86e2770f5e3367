"""From (C, h, w) class scores to masks and probabilities, a plane at a time, which is how numpy is fast."""

from __future__ import annotations

import cv2
import numpy as np


def best_class(scores: np.ndarray, size: tuple[int, ...] | None = None) -> np.ndarray:
    """The argmax, after resizing the scores to (height, width)."""
    height, width = size or scores.shape[1:]
    mask = np.zeros((height, width), np.uint8)
    if len(scores) == 1:
        return mask
    # Resizing is linear, so resizing each lead over class 0 saves one plane.
    leads = scores[1:] - scores[0]
    best = cv2.resize(leads[0], (width, height), interpolation=cv2.INTER_LINEAR)
    np.greater(best, 0, out=mask.view(bool))
    lead = None
    for index in range(2, len(scores)):
        np.maximum(best, 0 if lead is None else lead, out=best)
        lead = cv2.resize(leads[index - 1], (width, height), lead, interpolation=cv2.INTER_LINEAR)
        np.maximum(mask, (lead > best).view(np.uint8) * np.uint8(index), out=mask)
    return mask


def probabilities(logits: np.ndarray) -> np.ndarray:
    odds = logits - logits.max(axis=0)
    np.exp(odds, out=odds)
    return np.divide(odds, odds.sum(axis=0), out=odds)
