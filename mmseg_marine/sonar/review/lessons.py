"""What a reviewed survey can teach a model: pictures of its judged contacts, labelled only where someone has judged."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ...errors import abridge
from ...imaging.classes import IGNORED
from ...inference.close_up import CloseUp
from ...inference.segmenter import Segmenter
from ...progress import tell
from ..detection import detect
from ..finished import FinishedSurvey
from ..results import ACCEPTED, REJECTED
from ..swaths import Swath
from .decisions import Decision, Place, read_decisions
from .findings import Findings

_SEABED, _WRECK = 0, 1
_RIM = 0.1  # Of a picture's side. So much around a judged outline is seabed.
_FRACTION_BITS = 3


class Outline(NamedTuple):
    """In the pixels of its swath. `lesson` names the judged contact that it shows, if any."""

    points: np.ndarray
    lesson: str | None
    is_wreck: bool

    @property
    def box(self) -> tuple[int, int, int, int]:
        return cv2.boundingRect(self.points.astype(np.float32))


class Example(NamedTuple):
    """One sighting of a judged contact. `neighbours` are all the outlines of its line, with its own."""

    swath: Swath
    outline: Outline
    neighbours: list[Outline]


class Lesson(NamedTuple):
    name: str
    is_wreck: bool
    examples: list[Example]
    threshold: float  # Of its survey.


def lessons_of(root: Path) -> list[Lesson]:
    """From the outlines as they were judged. An accepted rock is a true contact and no wreck, so it teaches nothing."""
    survey, decisions = FinishedSurvey.read(root), read_decisions(root)
    findings = Findings(survey)
    in_line: dict[str, list[Outline]] = {line.stem: [] for line in survey.lines}
    lessons, lost = [], []
    for found in findings.under(decisions):
        verdict, name = found.contact.review, f"{root.resolve()}/{found.key}"
        is_wreck = verdict == ACCEPTED and found.contact.kind != "rock"
        decision = found.decision if is_wreck or verdict == REJECTED else None
        judged = {sighting.key for sighting in found.judged if decision}
        for key, line, contact, _ in found.sightings:
            if line is not None and key not in judged:
                in_line[line.stem].append(Outline(contact.outline_px, None, False))
        if decision is None:
            continue
        examples = []
        for line, points in filter(None, map(findings.outline, _judged_places(decision))):
            in_line[line.stem].append(outline := Outline(points, name, is_wreck))
            examples.append(Example(survey.swath_of(line).at(0), outline, in_line[line.stem]))
        if examples:
            lessons.append(Lesson(name, is_wreck, examples, survey.summary.min_confidence))
        else:
            lost.append(found.contact.id)
    if lost:
        tell(f"{root}: the lines in which contact {abridge(lost, 10)} was judged are gone, so it is left out.")
    return lessons


def _judged_places(decision: Decision) -> list[Place]:
    """The reviewer's outline takes the place of the model's in the same line."""
    if (drawn := decision.drawn) is None:
        return decision.places
    return [drawn, *(place for place in decision.places if place.contents != drawn.contents)]


def labelled_picture(example: Example, close_up: CloseUp, size: int, taught: set[str]) -> tuple[np.ndarray, np.ndarray]:
    """The close-up and its mask, in which only the lessons that are `taught` have labels."""
    swath, scale = example.swath, size / close_up.side
    picture, mask = close_up.tile_of(swath.picture, size), np.full((size, size), IGNORED, np.uint8)
    corner, rim = np.array([close_up.left, close_up.top]), round(2 * _RIM * size)
    near = [each for each in example.neighbours if np.abs(each.points - corner).min(axis=0).max() < 3 * close_up.side]

    def paint(outlines: Sequence[Outline], value: int, thickness: int) -> None:
        for outline in outlines:
            points = [np.rint(((outline.points - corner + 0.5) * scale - 0.5) * 2**_FRACTION_BITS).astype(np.int32)]
            cv2.fillPoly(mask, points, value, shift=_FRACTION_BITS)
            cv2.polylines(mask, points, True, value, thickness, shift=_FRACTION_BITS)

    judged = [each for each in near if each.lesson in taught]
    paint(judged, _SEABED, rim)
    paint([each for each in near if each.lesson not in taught], IGNORED, rim // 4)
    paint([each for each in judged if each.is_wreck], _WRECK, 1)
    has_data = np.zeros(mask.shape, bool)
    has_data[close_up.place(swath.picture.shape, size)] = True
    mask[~has_data | ((picture == 0) & bool(swath.pixel))] = IGNORED
    return picture, mask


def is_marked(lesson: Lesson, segmenter: Segmenter) -> bool:
    """Whether a search of the seabed around its first sighting would list it."""
    swath, outline, _ = lesson.examples[0]
    around = CloseUp.around(*outline.box, side=max(3 * max(outline.box[2:]), 256))
    rows, columns = window = around.window(swath.picture.shape)
    part = Swath(swath.picture[window], swath.pixel)
    inside = np.zeros_like(part.picture)
    cv2.fillPoly(inside, [np.rint(outline.points - (columns.start, rows.start)).astype(np.int32)], 1)
    regions = [r for r in detect(segmenter, part, np.zeros_like(inside)) if r.confidence >= lesson.threshold]
    return any(inside[r.window][r.pixels].sum() > 0.3 * min(inside.sum(), r.pixels.sum()) for r in regions)
