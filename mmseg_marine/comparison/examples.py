"""The test images worth looking at: typical ones, and those on which the models differ most."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from ..imaging.classes import IGNORED
from ..imaging.overlays import overlay
from ..metrics.pixels import mean_iou
from .measuring import THUMBNAILS, Exam
from .statistics import choose_metric
from .summary import Measured

_EACH = 4


def choose_examples(measured: Sequence[Measured], exam: Exam) -> dict[str, dict[str, list[np.ndarray]]]:
    """By heading and image name: the image, its label, and each model's prediction."""
    data, samples = exam.data, exam.selection.samples
    tests = [runs[0]["test"] for _, runs in measured]
    metric = choose_metric([test["classes"] for test in tests])
    thumbnails = [np.load(entry.runs[0].folder / THUMBNAILS) for entry, _ in measured]
    keys = [key for key in thumbnails[0] if (thumbnails[0][key][0] != IGNORED).any()]
    if not keys:
        return {}
    scores = np.array(
        [
            mean_iou(metric.overlaps(np.array([t["confusions"][samples[int(k)].name] for k in keys]), t["classes"]))
            for t in tests
        ]
    )
    average = scores.mean(axis=0)
    orders = {"Typical cases": np.argsort(np.abs(average - np.median(average)), kind="stable")}
    if len(measured) > 1:
        orders["Where the models differ most"] = np.argsort(-np.ptp(scores, axis=0), kind="stable")

    def row(key: str) -> list[np.ndarray]:
        label = thumbnails[0][key][0]
        image = cv2.resize(data.read(samples[int(key)])[0], label.shape[::-1], interpolation=cv2.INTER_AREA)
        predictions = [
            overlay(image, masks[key][1], test["classes"]) for masks, test in zip(thumbnails, tests, strict=True)
        ]
        return [image, overlay(image, label, tests[0]["classes"]), *predictions]

    return {title: {samples[int(keys[i])].name: row(keys[i]) for i in order[:_EACH]} for title, order in orders.items()}
