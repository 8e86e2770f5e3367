"""A survey whose lines are all searched, and survey.json, which says what its files were made with."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..errors import UserError
from ..files import read_text
from ..outputs import Outputs
from .contact_files import CONTACT_FILES
from .coverage import Cover, combined
from .lines import Line, distinctly_named, read_lines
from .mosaics import Area, areas_of
from .stored_swaths import StoredSwath

SUMMARY = "survey.json"
_FORMAT = 1


class Summary(NamedTuple):
    min_confidence: float
    merge_within: float
    notes: list[str]
    problems: list[str]


class FinishedSurvey:
    def __init__(self, root: Path, lines: Sequence[Line], summary: Summary) -> None:
        self.root, self.lines, self.summary = root, lines, summary
        self._swaths: dict[str, StoredSwath] = {}

    @classmethod
    def read(cls, root: Path) -> FinishedSurvey:
        if not root.is_dir():
            raise UserError(f"{root}: there is no such folder. Give the --out of `mmseg-marine survey`.")
        outputs = Outputs(root)
        if is_of_first_version(outputs):
            raise UserError(
                f"{root} is a survey of version 0.1, which kept no record of its lines. "
                "Run `mmseg-marine survey` again on its inputs, with another --out."
            )
        lines = distinctly_named(read_lines(outputs)[0])
        if not lines:
            raise UserError(f"{root} holds no survey. Make one with `mmseg-marine survey LOGS --out {root}`.")
        stored = json.loads(read_text(root / SUMMARY)) if outputs.is_intact(SUMMARY) else {}
        if stored.pop("format", _FORMAT) != _FORMAT:
            raise UserError(f"{root} was written by a newer mmseg-marine. Upgrade.")
        if stored.pop("lines", None) != sorted(map(search_of, lines)):
            raise UserError(
                f"The files of {root} are older than its lines. Run `mmseg-marine survey` again with the same --out, "
                "or let it finish. What is searched already is not searched again."
            )
        return cls(root, lines, Summary(**stored))

    def write_summary(self, outputs: Outputs) -> None:
        stored = dict(format=_FORMAT, **self.summary._asdict(), lines=sorted(map(search_of, self.lines)))
        outputs.write_text(SUMMARY, json.dumps(stored, indent=1))

    @cached_property
    def cover(self) -> Cover:
        return combined([line.cover for line in self.lines])

    @cached_property
    def areas(self) -> list[Area]:
        return areas_of(self.root, self.lines)

    def swath_of(self, line: Line) -> StoredSwath:
        if line.stem not in self._swaths:
            self._swaths[line.stem] = StoredSwath(self.root, line)
        return self._swaths[line.stem]


def search_of(line: Line) -> str:
    """A short name for one search of one input."""
    search = json.dumps([line.stem, line.contents, line.settings], sort_keys=True)
    return hashlib.sha256(search.encode()).hexdigest()[:12]


def is_of_first_version(outputs: Outputs) -> bool:
    return all((outputs.root / name).exists() and name not in outputs for name in CONTACT_FILES)
