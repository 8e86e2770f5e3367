"""Scoring a sonar model on a folder of boxes: the contacts that a survey of its pictures gives, against the boxes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from ..datasets.boxes import Box, boxes_of
from ..datasets.folder import DataFolder
from ..datasets.samples import Sample
from ..errors import abridge
from ..imaging.classes import IGNORED, meaning
from ..imaging.images import read_image
from ..imaging.roles import Role, Roles
from ..inference.segmenter import Segmenter
from ..metrics.boxes import is_centred_in, match_boxes
from ..progress import with_progress
from ..sonar.detection import detect
from ..sonar.options import SurveyOptions
from ..sonar.search import long_enough
from ..sonar.swaths import Swath
from .selection import Selection

_WORST = 12
_THRESHOLDS = (0.1, 0.3, 0.5, 0.7, 0.9)


class Judged(NamedTuple):
    """A contact. `box` is the number of the box that it finds, and `is_on_target` whether its middle is in any."""

    outline: np.ndarray
    confidence: float
    odds: float
    box: int | None
    is_on_target: bool


@dataclass
class Searched:
    sample: Sample
    boxes: list[Box]
    contacts: list[Judged]  # Of any confidence, best first.

    def reported(self, threshold: float = SurveyOptions.min_confidence) -> list[Judged]:
        return [contact for contact in self.contacts if contact.confidence >= threshold]

    def found(self, threshold: float = SurveyOptions.min_confidence) -> int:
        return sum(contact.box is not None for contact in self.reported(threshold))

    def mistakes(self) -> int:
        return len(self.boxes) + len(self.reported()) - 2 * self.found()


class BoxEvaluation:
    def __init__(self, segmenter: Segmenter, folder: DataFolder, selection: Selection) -> None:
        self.bit_depth = max(folder.bit_depth, segmenter.bit_depth)
        targets, classes = _target_classes(folder), folder.encoding.classes
        self.pictures = [
            self._search(segmenter, sample, boxes_of(sample, folder.encoding), targets)
            for sample in with_progress(selection.samples, "Scoring")
        ]
        notes = ["The labels are boxes, so these are scores of boxes, as `survey` finds them.", *folder.notes]
        notes += [f"Warning: {problem.message}" for problem in folder.problems if problem.files]
        if len(classes) > 2:
            notes.append(f"The boxes of {abridge([classes[index] for index in targets], 8)} are the targets.")
        self.scores: dict[str, Any] = dict(
            split=selection.split,
            images=len(self.pictures),
            boxes=_summary(self.pictures),
            notes=notes + selection.notes,
            worst=[picture.sample.name for picture in self._worst()],
        )

    def draw_worst(self, path: Path) -> None:
        from ..reports.boxes import ShownBoxes, draw_boxes  # matplotlib is slow to import.

        shown = (
            ShownBoxes(
                picture.sample.name,
                read_image(picture.sample.image, self.bit_depth),
                [box[:4] for box in picture.boxes],
                [(contact.outline, contact.confidence, contact.box is not None) for contact in picture.reported()],
            )
            for picture in self._worst()
        )
        draw_boxes(path, shown, len(self._worst()))

    def _search(self, segmenter: Segmenter, sample: Sample, boxes: Sequence[Box], targets: Sequence[int]) -> Searched:
        swath = Swath(cv2.cvtColor(read_image(sample.image, self.bit_depth), cv2.COLOR_RGB2GRAY))
        regions = sorted(detect(segmenter, swath, np.zeros_like(swath.picture)), key=lambda region: -region.odds)
        measured = list(long_enough(swath, regions, SurveyOptions.min_length))
        wanted = [box for box in boxes if box.class_index in targets]
        ignored = [box for box in boxes if box.class_index == IGNORED]
        extents = [(region.left, region.top, *region.pixels.shape[::-1]) for region, _ in measured]
        contacts = []
        for (region, contact), extent, match in zip(measured, extents, match_boxes(extents, wanted), strict=True):
            is_on_target = any(is_centred_in(extent, box) for box in wanted)
            if is_on_target or not any(is_centred_in(extent, box) for box in ignored):
                contacts.append(Judged(contact.outline_px, region.confidence, region.odds, match, is_on_target))
        return Searched(sample, wanted, contacts)

    def _worst(self) -> list[Searched]:
        return sorted(filter(Searched.mistakes, self.pictures), key=Searched.mistakes, reverse=True)[:_WORST]


def _target_classes(folder: DataFolder) -> list[int]:
    """The wrecks, where a class names them, and otherwise all that has boxes."""
    classes = folder.encoding.classes
    return Roles(classes).indices(Role.TARGET) or [
        index
        for index, name in enumerate(classes)
        if meaning(name) != "background" and (index or folder.encoding.named)
    ]


def _summary(pictures: Sequence[Searched]) -> dict[str, Any]:
    def counts(threshold: float) -> dict[str, Any]:
        found = sum(picture.found(threshold) for picture in pictures)
        others = sum(len(picture.reported(threshold)) for picture in pictures) - found
        return dict(min_confidence=threshold, found=found, other_contacts=others)

    labelled, usual = sum(len(picture.boxes) for picture in pictures), counts(SurveyOptions.min_confidence)
    empty = [picture for picture in pictures if not picture.boxes]
    return dict(
        labelled=labelled,
        **usual,
        found_percent=round(100 * usual["found"] / labelled, 2) if labelled else None,
        other_contacts_per_image=round(usual["other_contacts"] / len(pictures), 3),
        empty_images=len(empty),
        contacts_on_empty_images=sum(len(picture.reported()) for picture in empty),
        by_confidence=[counts(threshold) for threshold in _THRESHOLDS],
    )
