"""Deciding each picture's `Status`."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from ..imaging.classes import IGNORED
from ..imaging.roles import Role, Roles
from ..inference.scores import probabilities
from .spoiling import spoiled_by, thumbnail_of
from .status import Status

_COARSE = (64, 48)
_MOST_DOUBT = 0.3
_FROZEN_AFTER_S, _FROZEN_AFTER_FRAMES = 1.0, 30
_BETTER_WHEN_TURNED = 0.05


class _Reading(NamedTuple):
    """What the network makes of a picture.

    Attributes:
        doubt: The share of it that may or may not be water.
        certainty: The mean probability of each pixel's likeliest role.
        order: From -0.5 to 0.5, how much the water lies below and the sky above.
    """

    doubt: float
    certainty: float
    order: float

    @property
    def sense(self) -> float:
        return self.order + 2 * self.certainty


class Judge:
    """Judges one picture, or the frames of one video in their order. `network` gives a picture's logits."""

    def __init__(self, roles: Roles, network: Callable[[np.ndarray], np.ndarray]) -> None:
        self.roles, self.network = roles, network
        self._stillness = _Stillness()
        self._last_turned: tuple[np.ndarray, bool] | None = None

    def __call__(self, image: np.ndarray, logits: np.ndarray, mask: np.ndarray, time: float | None = None) -> Status:
        """`image` is at the network's size. Without a `time`, it is never found frozen."""
        thumbnail = thumbnail_of(image)
        hull = cv2.resize(mask, _COARSE, interpolation=cv2.INTER_NEAREST_EXACT) == IGNORED
        is_frozen = time is not None and self._stillness.has_lasted(thumbnail, time)
        if (status := spoiled_by(thumbnail, hull)) is not Status.OK:
            return status
        if is_frozen:
            return Status.FROZEN
        reading = self._read(logits, hull)
        if self._is_turned(image, thumbnail, reading):
            return Status.UPSIDE_DOWN
        return Status.UNSURE if reading.doubt > _MOST_DOUBT else Status.OK

    def _read(self, logits: np.ndarray, hull: np.ndarray) -> _Reading:
        coarse = probabilities(np.stack([cv2.resize(p, _COARSE, interpolation=cv2.INTER_NEAREST) for p in logits]))
        water, sky = (self.roles.probability(coarse, role) for role in (Role.WATER, Role.SKY))
        likeliest = np.maximum(np.maximum(water, sky), 1 - water - sky)
        lowness = np.linspace(-1, 1, _COARSE[1])[:, None]
        return _Reading(
            doubt=(np.abs(water - 0.5) < 0.2)[~hull].mean(),
            certainty=likeliest[~hull].mean(),
            order=((water - sky) * lowness)[~hull].mean(),
        )

    def _is_turned(self, image: np.ndarray, thumbnail: np.ndarray, reading: _Reading) -> bool:
        """A network takes a sky at the bottom for water, but it makes more sense of the picture the right way up.

        That costs another pass, so it is tried only where there is cause, and not again until the view has changed.
        """
        layout = cv2.resize(thumbnail, (12, 12), interpolation=cv2.INTER_AREA).mean(axis=2)
        is_lit_from_below = layout[-4:].mean() > layout[:4].mean()
        if reading.order > 0.2 and reading.certainty > (0.975 if is_lit_from_below else 0.955):
            return False
        if self._last_turned is None or np.abs(layout - self._last_turned[0]).mean() > 0.25 * layout.std():
            runs_sideways = layout.mean(axis=0).std() > layout.mean(axis=1).std()
            turns = (2, 1, 3) if runs_sideways else (2,)
            least = reading.sense + _BETTER_WHEN_TURNED
            self._last_turned = layout, any(self._is_upright(image, turn, least) for turn in turns)
        return self._last_turned[1]

    def _is_upright(self, image: np.ndarray, quarter_turns: int, least_sense: float) -> bool:
        turned = cv2.resize(np.ascontiguousarray(np.rot90(image, quarter_turns)), image.shape[1::-1])
        reading = self._read(self.network(turned), np.zeros(_COARSE[::-1], bool))
        return reading.order > 0.15 and reading.sense > least_sense


class _Stillness:
    """A frozen picture may be encoded anew, under a clock that runs. It then hardly strays, and mostly repeats exactly.

    A live one has a sensor's noise, even where nothing moves.
    """

    def __init__(self) -> None:
        self.first = self.latest = np.empty(0, np.uint8)
        self.since, self.changes, self.repeats = 0.0, 0, 0

    def has_lasted(self, thumbnail: np.ndarray, time: float) -> bool:
        margin = len(thumbnail) // 8
        middle = thumbnail[margin:-margin]
        is_still = middle.shape == self.first.shape and time >= self.since and not self._has_strayed(middle)
        is_repeat = is_still and int(np.count_nonzero(middle != self.latest)) < 0.12 * middle.size
        # A key frame differs from the one before, but two in a row are the sensor's doing.
        self.changes = 0 if is_repeat else self.changes + 1
        if is_still and self.changes < 2:
            self.repeats += is_repeat
        else:
            self.first, self.since, self.repeats = middle, time, 0
        self.latest = middle
        return self.repeats >= _FROZEN_AFTER_FRAMES or (self.repeats >= 2 and time - self.since > _FROZEN_AFTER_S)

    def _has_strayed(self, middle: np.ndarray) -> bool:
        change = cv2.absdiff(middle, self.first)
        return bool(change.max() > 10 or np.count_nonzero(change > 2) > 0.02 * change.size)
