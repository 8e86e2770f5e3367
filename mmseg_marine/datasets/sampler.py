"""A training order that can be entered at any step."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from mmengine.dataset import InfiniteSampler
from mmseg.registry import DATA_SAMPLERS


class Draw(int):
    """A dataset index that carries the seed for its augmentation."""

    seed: int

    def __new__(cls, index: int, seed: int = 0) -> Draw:
        draw = super().__new__(cls, index)
        draw.seed = seed
        return draw

    # ConcatDataset and RepeatDataset find the inner index with these two.
    def __sub__(self, other: int) -> Draw:
        return Draw(int(self) - other, self.seed)

    def __mod__(self, other: int) -> Draw:
        return Draw(int(self) % other, self.seed)


@DATA_SAMPLERS.register_module()
class ResumableSampler(InfiniteSampler):
    """Seeds each draw by its position, so that a run is the same after a resume and with any number of workers."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.start = 0

    def __iter__(self) -> Iterator[int]:
        for position, index in islice(enumerate(self._indices_of_rank()), self.start, None):
            yield Draw(index, int(np.random.SeedSequence([self.seed, self.rank, position]).generate_state(1)[0]))
