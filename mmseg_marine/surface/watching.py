"""From pictures to results."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from ..imaging.images import as_rgb, read_image
from ..imaging.roles import Roles
from ..inference.scores import probabilities
from ..inference.segmenter import Segmenter
from .camera import Camera
from .enlarging import enlarged_mask
from .hull import Hull
from .judging import Judge
from .result import Result
from .steadying import Steadier

Picture = str | Path | np.ndarray | Image.Image


def as_picture(picture: Picture, bit_depth: int) -> np.ndarray:
    return read_image(picture, bit_depth) if isinstance(picture, (str, Path)) else as_rgb(picture, bit_depth)


class Watcher:
    """One camera's view through a network. `next` remembers the frames before, and `each` does not."""

    def __init__(self, segmenter: Segmenter, camera: Camera | None, hull: Hull | None, steady: bool = False) -> None:
        self.segmenter, self.camera, self.hull = segmenter, camera, hull
        self.roles = Roles(segmenter.classes)
        self._steadier = Steadier(self.roles) if steady and self.roles.has_water else None
        self._judge = self._new_judge()

    def read(self, picture: Picture) -> np.ndarray:
        return as_picture(picture, self.segmenter.bit_depth)

    def each(self, images: Sequence[np.ndarray]) -> list[Result]:
        working = [self.segmenter.resized(image) for image in images]
        logits = self.segmenter.batched_logits(working)
        return [
            self._result(image, small, scores, scores, self._new_judge(), None)
            for image, small, scores in zip(images, working, logits, strict=True)
        ]

    def next(self, image: np.ndarray, time: float | None = None) -> Result:
        working = self.segmenter.resized(image)
        scores = own_scores = self.segmenter.working_logits(working)
        if self._steadier:
            scores = np.log(self._steadier(working, probabilities(scores)) + 1e-12)
        # Pictures without a time may have nothing to do with each other.
        judge = self._new_judge() if time is None else self._judge
        return self._result(image, working, scores, own_scores, judge, time)

    def _new_judge(self) -> Judge:
        return Judge(self.roles, self.segmenter.working_logits)

    def _result(
        self,
        image: np.ndarray,
        working: np.ndarray,
        scores: np.ndarray,
        unsteadied: np.ndarray,
        judge: Judge,
        time: float | None,
    ) -> Result:
        mask = enlarged_mask(scores, image.shape[:2])
        if self.hull is not None:
            self.hull.blank(mask)
        status = judge(working, unsteadied, mask, time) if self.roles.has_water else None
        return Result(image, mask, self.segmenter.classes, scores, self.camera, time=time, status=status)
