"""The `learn` job: fine-tuning a sonar model on the contacts that a reviewer has judged."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from ..datasets.writing import DatasetWriter
from ..errors import UserError, abridge
from ..imaging.classes import IGNORED, SONAR
from ..inference.close_up import CloseUp
from ..inference.run_folder import BEST
from ..inference.segmenter import Segmenter
from ..inference.stored import pack_model, read_model, require_packable
from ..inference.targets import TargetFinder
from ..models.weights import read_checkpoint
from ..progress import tell, with_progress
from ..simulation.sonar.tile import sonar_scene
from ..sonar.close_looks import side_for
from ..sonar.review.lessons import Lesson, is_marked, labelled_picture, lessons_of
from .catalog import load_config
from .job import train

_CONFIG = "wreck_adapted"
_SIZE = 192
_WRECKS, _REJECTED, _GENERATED, _VALIDATION = 120, 160, 240, 8  # Pictures.
_MOST_GROWTH = 4  # Of those counts and of the schedule, for a long review.
_MOST_OF_ONE = 40  # So that a lone contact does not take the share of many.
_HELD_OUT_SHARE, _FEWEST_HELD_OUT, _MOST_HELD_OUT = 0.25, 3, 20
_LEARNED_SHARE = 0.6
_ZOOMS, _JITTER = (0.7, 1.5), 0.12


class Check(NamedTuple):
    """Of `total` contacts of one verdict, `held_out` were not trained on, and the two models mark so many of those."""

    name: str
    total: int
    held_out: int
    marked_before: int
    marked_after: int


def learn(surveys: Sequence[Path], out: Path, *, model: str, iters: int | None) -> list[Check]:
    """Pack into `out` a model that has learned the verdicts, beside generated scenes that keep it in practice."""
    require_packable(model, out)
    roots = {survey.expanduser().resolve(): survey.expanduser() for survey in surveys}
    lessons = [lesson for root in roots.values() for lesson in lessons_of(root)]
    if not lessons:
        raise UserError(f"{abridge(surveys)}: no contact has a verdict to learn from. Run `mmseg-marine review` first.")
    rng = np.random.default_rng(0)
    wrecks, rejected = ([lesson for lesson in lessons if lesson.is_wreck == wanted] for wanted in (True, False))
    held_out = _held_out(wrecks, rng), _held_out(rejected, rng)
    taught = {lesson.name for lesson in lessons} - {lesson.name for part in held_out for lesson in part}
    tell(f"{len(wrecks)} wrecks and {len(rejected)} rejected contacts, of which {len(taught)} are trained on.")

    growth = min(max(len(wrecks) / _WRECKS, len(rejected) / _REJECTED, 1), _MOST_GROWTH)
    generated, iters = round(growth * _GENERATED), iters or round(growth * load_config(_CONFIG).train_cfg.max_iters)
    before = Segmenter.load(model)
    finder = TargetFinder(before)
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "data")
        writer = DatasetWriter(data, SONAR, "Reviewed contacts and generated scenes.")
        for name, part, count in (("wreck", wrecks, _WRECKS), ("rejected", rejected, _REJECTED)):
            own = [part[number] for number in rng.permutation(len(part)) if part[number].name in taught]
            chosen = islice(cycle(own), min(round(growth * count), _MOST_OF_ONE * len(own)))
            for number, lesson in enumerate(with_progress(list(chosen), "Cutting pictures")):
                writer.add(f"train/{name}{number}", *_picture_of(lesson, finder, taught, rng))
        for number in with_progress(range(generated + _VALIDATION), "Generating scenes"):
            scene = sonar_scene(rng, _SIZE, _SIZE, rough=True)
            writer.add(f"{'train' if number < generated else 'val'}/generated{number}", *scene)
        run = train(_CONFIG, data, Path(scratch, "run"), iters=iters, init=model, ignore=[IGNORED], skip_bad=True)
        _blend(run.folder / BEST, model)
        # The threshold must mean what it meant before, and a review has too few contacts to fit it anew.
        pack_model(run.folder, out, calibration=before.facts.get("calibration"))

    models = (before, Segmenter.load(out)) if any(held_out) else (before, before)
    return [
        Check(name, len(part), len(kept), *(sum(is_marked(lesson, each) for lesson in kept) for each in models))
        for name, part, kept in zip(("accepted", "rejected"), (wrecks, rejected), held_out)
    ]


def _blend(checkpoint: Path, start: str) -> None:
    """Takes the weights part of the way back, which keeps the lessons and more of what the model knew (WiSE-FT)."""
    segmentor, description = read_model(start)
    has_same_classes = tuple(description["classes"]) == tuple(SONAR)
    stored = read_checkpoint(checkpoint)
    for name, earlier in segmentor.state_dict().items():
        if earlier.is_floating_point() and (has_same_classes or ".conv_seg." not in name):
            stored["state_dict"][name] = earlier.lerp(stored["state_dict"][name], _LEARNED_SHARE)
    torch.save(stored, checkpoint)


def _held_out(lessons: Sequence[Lesson], rng: np.random.Generator) -> list[Lesson]:
    count = min(int(_HELD_OUT_SHARE * len(lessons)), _MOST_HELD_OUT)
    return [lessons[number] for number in rng.permutation(len(lessons))[:count]] if count >= _FEWEST_HELD_OUT else []


def _picture_of(
    lesson: Lesson, finder: TargetFinder, taught: set[str], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """About as a survey's close look would frame it."""
    example = lesson.examples[rng.integers(len(lesson.examples))]
    left, top, width, height = example.outline.box
    side = side_for(max(width, height), finder) * _SIZE / finder.tile * np.exp(rng.uniform(*np.log(_ZOOMS)))
    x, y = rng.uniform(-_JITTER, _JITTER, 2) * side
    return labelled_picture(example, CloseUp.around(left + x, top + y, width, height, side), _SIZE, taught)
