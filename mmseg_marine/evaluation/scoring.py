"""Scoring a model, or a folder of its predictions, on some images of a data folder."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from ..datasets.folder import DataFolder
from ..datasets.labels.encoding import read_label
from ..datasets.samples import Sample
from ..imaging.alignment import Alignment, align_classes, name_label_classes
from ..imaging.classes import SONAR, SURFACE
from ..imaging.images import read_image
from ..imaging.overlays import Example, shrink_example
from ..imaging.roles import Role, Roles
from ..metrics.boat import find_obstacles
from ..metrics.pixels import iou, overlaps
from ..metrics.scorer import ImageCounts, Scorer
from ..parallel import map_in_threads
from .predictions import PredictionFolder
from .selection import Selection

if TYPE_CHECKING:
    from ..inference.segmenter import Segmenter

_WORST = 6
_LARGEST_TARGET_SHARE = 0.15


class Evaluation:
    """`predict` gives a sample's mask, in the model's classes, at the given label size.

    The samples that are named in `pictured` keep their label and prediction in `thumbnails`, small and stacked.
    """

    def __init__(
        self,
        folder: DataFolder,
        selection: Selection,
        alignment: Alignment,
        predict: Callable[[Sample, tuple[int, ...]], np.ndarray],
        workers: int = 0,
        pictured: Collection[str] = (),
    ) -> None:
        self.folder, self.alignment, self.predict = folder, alignment, predict
        self.samples, self.pictured = selection.samples, pictured
        self.scorer, self.label_roles = Scorer(alignment.classes), Roles(alignment.labelled)
        self.thumbnails: dict[str, np.ndarray] = {}
        self.counts = list(map_in_threads(self._count, self.samples, label="Scoring", workers=workers))
        notes = [f"Labels: {folder.encoding.description}.", *folder.notes]
        notes += [f"Warning: {problem.message}" for problem in folder.problems if problem.files]
        notes += [*selection.notes, *alignment.notes]
        if unclassified := sum(int(image.confusion[:, -1].sum()) for image in self.counts):
            notes.append(f"{unclassified:,} pixels have no predicted class. They count as misses, outside the matrix.")
        self.scores: dict[str, Any] = dict(split=selection.split, **self.scorer.summarise(self.counts), notes=notes)
        self.scores["worst"] = [sample.name for sample in self._worst()]

    def worst_examples(self) -> list[Example]:
        examples = []
        for sample in self._worst():
            masks = self._aligned(sample, read_label(sample, self.folder.encoding.table))
            image = read_image(sample.image, self.folder.bit_depth)
            examples.append(shrink_example(Example(sample.name, image, *masks)))
        return examples

    def _aligned(self, sample: Sample, label: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        predicted = self.predict(sample, label.shape)
        return cv2.LUT(label, self.alignment.from_label), cv2.LUT(predicted, self.alignment.from_model)

    def _count(self, sample: Sample) -> ImageCounts:
        as_labelled = read_label(sample, self.folder.encoding.table)
        label, predicted = self._aligned(sample, as_labelled)
        # Before merging, a boat's own class still tells it from the shore behind it.
        has_objects = self.label_roles.has_water and len(self.label_roles.indices(Role.SOLID)) > 1
        obstacles = find_obstacles(as_labelled, self.label_roles) if has_objects else None
        if sample.name in self.pictured:
            small = shrink_example(Example(sample.name, label, label, predicted))
            self.thumbnails[sample.name] = np.stack([small.label, np.asarray(small.predicted)])
        return self.scorer.count(label, predicted, sample.name, sample.label, obstacles)

    def _worst(self) -> list[Sample]:
        scores = [iou(overlaps(image.confusion)) for image in self.counts]
        ranked = sorted((score, position) for position, score in enumerate(scores) if score is not None)
        return [self.samples[position] for _, position in ranked[:_WORST]]


def alignment_for(segmenter: Segmenter, folder: DataFolder) -> Alignment:
    if folder.encoding.named:
        return align_classes(folder.encoding.classes, segmenter.classes)
    assumed = name_label_classes(len(folder.encoding.classes), segmenter.classes)
    alignment = align_classes(assumed, segmenter.classes)
    note = f"The folder names no classes, so they are taken as {', '.join(assumed)}; --classes sets others."
    return alignment._replace(notes=[note, *alignment.notes])


def evaluate_model(
    segmenter: Segmenter, folder: DataFolder, selection: Selection, pictured: Collection[str] = ()
) -> Evaluation:
    bit_depth = max(folder.bit_depth, segmenter.bit_depth)

    def predict(sample: Sample, size: tuple[int, ...]) -> np.ndarray:
        return segmenter.mask(read_image(sample.image, bit_depth))

    # One image is read and counted while the network has the other.
    return Evaluation(folder, selection, alignment_for(segmenter, folder), predict, 2, pictured)


def evaluate_predictions(root: Path, folder: DataFolder, selection: Selection) -> Evaluation:
    notes = []
    predictions, labelled = PredictionFolder(root, selection.samples, folder.encoding), folder.encoding.classes
    if not folder.encoding.named:
        are_named = predictions.encoding.has_meaningful_names
        if usual := predictions.encoding.classes if are_named else _likely_classes(folder):
            labelled = name_label_classes(len(labelled), usual)
            notes.append(
                f"The folder names no classes, so they are taken as {', '.join(labelled)}; --classes sets others."
            )
    predicted = predictions.classes(labelled)
    evaluation = Evaluation(folder, selection, align_classes(labelled, predicted), predictions.read)
    notes.append(f"Predictions: {predictions.encoding.description}; read as {', '.join(predicted)}.")
    if predictions.resized:
        notes.append("Predictions of another size than their labels were resized to it, by nearest neighbour.")
    evaluation.scores["notes"] += notes
    return evaluation


def _likely_classes(folder: DataFolder) -> Sequence[str]:
    """By the classes' shares. Names choose whether the boat's or the surveyor's scores are added."""
    pixels = np.sum(list(folder.pixels_per_class.values()), axis=0)
    if len(pixels) > len(SURFACE):
        return ()
    is_rare = len(pixels) == 2 and pixels[1] < _LARGEST_TARGET_SHARE * pixels.sum()
    return SONAR if is_rare else SURFACE[: len(pixels)]
