"""The meaning of label values, once it is decided for a whole dataset."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from ...errors import UserError
from ..classes import IGNORED
from ..images import turn_upright
from ..samples import Sample
from .raw import RawLabel, Value, read_raw


class LabelError(UserError):
    """The labels have no safe reading. `kind` and `files` go into the check's report."""

    def __init__(self, message: str, kind: str = "ambiguous labels", files: list[str] | None = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.files = files or []


@dataclass
class Encoding:
    """`named` is False when the names are placeholders, because nothing in the folder gives any."""

    description: str
    classes: list[str]
    table: dict[Value, int]
    named: bool = True

    def merged(self, merge: Mapping[str, str]) -> Encoding:
        """Without the classes that are keys of `merge`, whose pixels go to the classes they map to."""
        kept = [name for name in self.classes if name not in merge]
        if not set(merge) <= set(self.classes) or not set(merge.values()) <= set(kept):
            raise UserError(f"Cannot merge {dict(merge)}: the classes are {', '.join(self.classes)}.")
        moves = {IGNORED: IGNORED, **{i: kept.index(merge.get(name, name)) for i, name in enumerate(self.classes)}}
        return Encoding(self.description, kept, {value: moves[i] for value, i in self.table.items()}, self.named)


def read_label(sample: Sample, table: Mapping[Value, int]) -> np.ndarray:
    """uint8 class indices that lie over the upright image."""
    return turn_upright(decode(read_raw(sample), table, sample.label), sample.label_orientation)


def decode(raw: RawLabel, table: Mapping[Value, int], source: str) -> np.ndarray:
    unknown = [value.shown for value in raw.count() if value not in table]
    if unknown:
        raise UserError(f"{source} has the label {unknown[0]}, which is not a class. Run `mmseg-marine check` on it.")
    lookup = np.full(256, IGNORED, np.uint8)
    lookup[: len(raw.values)] = [table.get(value, IGNORED) for value in raw.values]
    return cv2.LUT(raw.codes, lookup)
