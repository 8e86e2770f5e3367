from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any

import cv2
import numpy as np

from ..reports.overlays import overlay
from ..surface.obstacles import Obstacle

_LINE, _BOX = (255, 255, 255), (255, 230, 0)


@dataclass
class Result:
    """One prediction. `waterline`, `obstacles` and `water_share` are None unless the model has water.

    Attributes:
        image: The upright RGB input.
        mask: uint8 indices into `classes`, at the image's size; 255 under a hull mask.
        waterline: (x, y) points from left to right.
        frame, time: In a video, the frame's number and its seconds from the start.
    """

    image: np.ndarray = field(repr=False)
    mask: np.ndarray = field(repr=False)
    classes: list[str]
    shares: dict[str, float]
    waterline: np.ndarray | None = field(default=None, repr=False)
    obstacles: list[Obstacle] | None = None
    water_share: float | None = None
    source: str | None = None
    frame: int | None = None
    time: float | None = None

    def overlay(self) -> np.ndarray:
        """The image with its classes, waterline and obstacles drawn on it."""
        picture = overlay(self.image, self.mask, self.classes, opacity=0.3)
        pen = max(round(max(self.mask.shape) / 640), 1)
        if self.waterline is not None:
            cv2.polylines(picture, [self.waterline], False, _LINE, pen, cv2.LINE_AA)
        for obstacle in self.obstacles or ():
            left, top, right, bottom = obstacle.box
            cv2.rectangle(picture, (left, top), (right, bottom), _BOX, pen)
            if obstacle.range_m is not None:
                cv2.putText(
                    picture,
                    f"{obstacle.range_m:.0f} m",
                    (left, top - 3 * pen),
                    cv2.FONT_HERSHEY_SIMPLEX,
                    0.4 * pen,
                    _BOX,
                    pen,
                    cv2.LINE_AA,
                )
        return picture

    def to_json(self) -> dict[str, Any]:
        height, width = self.mask.shape
        record: dict[str, Any] = dict(source=self.source, frame=self.frame, time=self.time, width=width, height=height)
        record["shares"] = _rounded(self.shares)
        if self.waterline is not None:
            record["waterline"] = self.waterline.tolist()
            record["obstacles"] = [_rounded(asdict(obstacle)) for obstacle in self.obstacles or ()]
            record.update(_rounded(dict(water_share=self.water_share)))
        return record


def _rounded(values: dict[str, Any]) -> dict[str, Any]:
    return {key: round(value, 4) if isinstance(value, float) else value for key, value in values.items()}
