"""What all figures share."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ..files import atomic
from ..imaging.classes import palette_for
from ..imaging.overlays import Example, mark_errors, overlay

# Names come from users' files, so a dollar sign in one is not mathematics.
_STYLE: Any = {"text.parse_math": False, "font.size": 9, "axes.spines.top": False, "axes.spines.right": False}


@contextmanager
def _figure(width: float, height: float) -> Iterator[Figure]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph")
        yield Figure(figsize=(width, height), dpi=110, layout="constrained")


@contextmanager
def figure_at(path: Path, width: float, height: float) -> Iterator[Figure]:
    with _figure(width, height) as figure:
        yield figure
        with atomic(path) as partial:
            figure.savefig(partial)


def chart(draw: Callable[[Any], None], width: float, height: float) -> bytes:
    """A PNG of what `draw` puts on a pair of axes."""
    with _figure(width, height) as figure, io.BytesIO() as file:
        draw(figure.subplots())
        figure.savefig(file, dpi=150)
        return file.getvalue()


def class_colours(classes: Sequence[str]) -> dict[str, Any]:
    return {name: tuple(np.divide(colour, 255)) for name, colour in zip(classes, palette_for(classes))}


def add_class_legend(figure: Any, classes: Sequence[str]) -> None:
    patches = [Patch(color=colour, alpha=0.6) for colour in class_colours(classes).values()]
    figure.legend(patches, [f" {name}" for name in classes], loc="outside lower center", ncols=6, frameon=False)


def show(axes: Any, picture: np.ndarray, title: str) -> None:
    axes.imshow(picture)
    axes.set_title(title if len(title) < 48 else "…" + title[-46:], fontsize=8)
    axes.set_axis_off()


def row_height(examples: Sequence[Example], width: float) -> float:
    return width * min(max((e.image.shape[0] / e.image.shape[1] for e in examples), default=0.5), 1.2) + 0.25


def draw_comparisons(figure: Any, examples: Sequence[Example], classes: Sequence[str]) -> None:
    """A row for each example: the image, its label, the prediction and the errors."""
    for row, example in zip(figure.subplots(max(len(examples), 1), 4, squeeze=False), examples):
        assert example.predicted is not None
        show(row[0], example.image, example.name)
        show(row[1], overlay(example.image, example.label, classes), "label")
        show(row[2], overlay(example.image, example.predicted, classes), "prediction")
        show(row[3], mark_errors(example), "errors")
    add_class_legend(figure, classes)
