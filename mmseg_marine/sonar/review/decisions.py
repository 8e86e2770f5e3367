"""review.json: what a reviewer has decided. docs/review.md describes the format."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...errors import UserError, gist, require
from ...files import atomic, read_text
from ..results import ACCEPTED, REJECTED, Contact

REVIEW = "review.json"
KINDS = ("wreck", "debris", "rock", "other")
LONGEST_NOTE, MOST_CORNERS = 4000, 1000
_FORMAT = 1
_LOCK = ".review.lock"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_TEXT_FACTS = ("file", "side", "time")
_NUMBER_FACTS = (
    *("latitude", "longitude", "length_m", "width_m", "height_m", "orientation_deg", "ping", "highest_m"),
    *("highest_is_lower_bound", "depth_m", "is_cut", "x_px", "y_px", "length_px"),
)


class Place(NamedTuple):
    """An outline in the terms of the input itself, so that it holds under any model, pixel size and layback.

    `recording` tells a log by its first ping, and so stays the same while the log grows.
    """

    contents: str
    file: str
    recording: str | None
    points: tuple[tuple[float, float], ...]

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> Place:
        points = np.array(stored["points"], float)
        if points.shape[1:] != (2,) or not 3 <= len(points) <= MOST_CORNERS or not np.isfinite(points).all():
            raise ValueError(f"an outline needs from 3 to {MOST_CORNERS} corners")
        recording = stored["recording"] and str(stored["recording"])
        return cls(str(stored["contents"]), str(stored["file"]), recording, tuple((x, y) for x, y in points.tolist()))


@dataclass
class Decision:
    """`places` are the sightings that were judged, and `drawn` is the reviewer's own outline.

    `measured` is the contact as it then was, which stands in if its lines ever leave the survey. `number` is
    that of a contact which the model does not list. A decision that was taken back is kept, empty, for its undo.
    """

    id: str
    verdict: str | None = None
    kind: str | None = None
    note: str = ""
    drawn: Place | None = None
    places: list[Place] = field(default_factory=list)
    measured: dict[str, Any] = field(default_factory=dict)
    number: int = 0
    changed: str = ""

    def __post_init__(self) -> None:
        if self.verdict not in (None, ACCEPTED, REJECTED) or self.kind not in (None, *KINDS):
            raise ValueError(f"there is no verdict {self.verdict!r} of the kind {self.kind!r}")
        if not (isinstance(self.id, str) and isinstance(self.note, str) and len(self.note) <= LONGEST_NOTE):
            raise ValueError(f"a note is text of up to {LONGEST_NOTE} characters")
        self.note, self.number = _NOT_IN_XML.sub(" ", self.note), int(self.number)

    @property
    def is_empty(self) -> bool:
        return not (self.verdict or self.kind or self.note or self.drawn)

    @property
    def all_places(self) -> list[Place]:
        return [self.drawn, *self.places] if self.drawn else self.places

    def remember(self, contact: Contact) -> None:
        self.measured = {name: getattr(contact, name) for name in (*_TEXT_FACTS, *_NUMBER_FACTS)}
        self.measured["outline"] = None if contact.outline is None else contact.outline.round(7).tolist()

    def remembered(self) -> Contact:
        """It belongs to no pass, so it can be merged with a sighting from any."""
        facts = {name: self.measured[name] for name in _TEXT_FACTS if isinstance(self.measured[name], str)}
        facts |= {name: self.measured[name] for name in _NUMBER_FACTS if isinstance(self.measured[name], (int, float))}
        contact = Contact(confidence=None, outline_px=np.zeros((0, 2)), along_track_m=np.inf, **facts)
        if contact.latitude is not None:
            contact.outline = np.array(self.measured["outline"], float).reshape(-1, 2)
        return contact


def read_decisions(root: Path) -> list[Decision]:
    path = root / REVIEW
    if not path.exists():
        return []
    text = read_text(path)
    try:
        stored = json.loads(text)
        is_newer = stored["format"] > _FORMAT
        decisions = [] if is_newer else [_decision(entry) for entry in stored["decisions"]]
    except (ValueError, TypeError, LookupError) as error:
        raise UserError(
            f"{path} is damaged ({gist(error)}). It is kept as it is. Mend it, or move it away to start a new review."
        ) from error
    if is_newer:
        raise UserError(f"{path} was written by a newer mmseg-marine. Upgrade.")
    return decisions


@contextmanager
def changing_decisions(root: Path) -> Iterator[list[Decision]]:
    """Yields them as they are on the disk now, and saves the list. Any other writer waits."""
    with require("filelock", "A review").FileLock(root / _LOCK):
        decisions = read_decisions(root)
        yield decisions
        entries = ",\n".join(json.dumps(_stored(decision), allow_nan=False) for decision in decisions)
        with atomic(root / REVIEW) as partial, partial.open("w", encoding="utf-8") as file:
            file.write(f'{{"format": {_FORMAT}, "decisions": [\n{entries}\n]}}\n')
            file.flush()
            os.fsync(file.fileno())  # A boat's power fails, and a day's judgement cannot be computed again.


def _decision(entry: Mapping[str, Any]) -> Decision:
    places = dict(drawn=entry["drawn"] and Place.of(entry["drawn"]), places=list(map(Place.of, entry["places"])))
    decision = Decision(**{**entry, **places})
    decision.remembered()  # So that a damaged one is found now.
    return decision


def _stored(decision: Decision) -> dict[str, Any]:
    entry = {each.name: getattr(decision, each.name) for each in fields(decision)}
    drawn = decision.drawn._asdict() if decision.drawn else None
    return dict(entry, drawn=drawn, places=[place._asdict() for place in decision.places])
