"""A sonar model's belief that each pixel shows a target."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from ..errors import UserError, abridge
from ..imaging.classes import meaning
from ..imaging.roles import Role, Roles
from .segmenter import Segmenter


class TargetFinder:
    """Takes grey pictures, and gives the log-odds of any target class. `tile` is the side that it takes at once."""

    def __init__(self, segmenter: Segmenter) -> None:
        self.segmenter = segmenter
        self.targets = target_classes(segmenter.classes)
        self.tile = int(min(segmenter.tiling.full_scale_tiles()["crop_size"]))
        self.knows_any_scale = bool(segmenter.facts.get("any_scale"))

    def odds(self, grey: np.ndarray) -> np.ndarray:
        return self._odds_from(self.segmenter.tiled_logits(_as_rgb(grey)))

    def two_looks(self, tile: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The odds of two tiles, of which the model sees the second turned half round."""
        upright, turned = self.segmenter.batched_logits([_as_rgb(tile), _as_rgb(second[::-1, ::-1])])
        return self._odds_from(upright), self._odds_from(turned)[::-1, ::-1]

    def odds_both_ways(self, tile: np.ndarray) -> np.ndarray:
        return np.mean(self.two_looks(tile, tile), axis=0)

    def _odds_from(self, logits: np.ndarray) -> np.ndarray:
        others = [index for index in range(len(logits)) if index not in self.targets]
        return np.logaddexp.reduce(logits[self.targets]) - np.logaddexp.reduce(logits[others])


def _as_rgb(grey: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(np.ascontiguousarray(grey), cv2.COLOR_GRAY2RGB)


def target_classes(classes: Sequence[str]) -> list[int]:
    """Those that name a target or, where just one class is not the seabed or the background, that one."""
    roles = Roles(classes)
    if roles.has_target:
        return roles.indices(Role.TARGET)
    others = [index for index, name in enumerate(classes) if meaning(name) != "background"]
    if len(classes) == 2 and len(others) == 1 and not roles.has_water and Role.SKY not in roles.of_class:
        return others
    raise UserError(
        f"This model has the classes {abridge(classes)}, and no wreck. "
        "Use `wreck`, or train with --classes that name a `seabed` and a `wreck` or a `target`."
    )
