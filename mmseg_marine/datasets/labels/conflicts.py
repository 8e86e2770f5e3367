"""Folders that have shapes as well as masks, as when some masks were corrected in LabelMe."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from ...errors import UserError, abridge
from ...imaging.classes import IGNORED, find_class, meaning
from ...imaging.roles import Roles
from ...parallel import map_in_threads
from ..samples import Problem, Sample
from .census import Census
from .encoding import Encoding, LabelError, decode
from .polygons import UNDRAWN
from .raw import RawLabel, read_raw

_EDGE = np.ones((3, 3), np.uint8)  # Two tools fill one outline a pixel or so apart.


def add_drawn_values(encoding: Encoding, drawn: Census, ignore: Sequence[int | str]) -> None:
    """Give the names of the shapes their places among the masks' classes."""
    ignored = {str(name).casefold() for name in ignore}
    places = {
        value: IGNORED if str(value.shown).casefold() in ignored else _class_of(value.shown, encoding)
        for value in drawn.pixels
    }
    if unknown := [value for value, index in places.items() if index is None]:
        raise LabelError(
            f"These files have shapes called {abridge([value.shown for value in unknown], 8)}, and the masks' classes "
            f"are {abridge(encoding.classes, 8)}.",
            "Name every class with `--classes`, or in a classes.txt.",
            "unknown label",
            drawn.files(unknown),
        )
    encoding.table.update({value: index for value, index in places.items() if index is not None})


def find_conflicts(samples: Sequence[Sample], rivals: Sequence[Sample], encoding: Encoding) -> dict[str, Problem]:
    """By the image's name, a problem for each of `rivals` whose shapes say something else than the image's mask."""
    by_name = {sample.name: sample for sample in samples}
    pairs = [(by_name[rival.name], rival) for rival in rivals if rival.name in by_name]

    def problem_of(pair: tuple[Sample, Sample]) -> Problem | None:
        sample, rival = pair
        files = [sample.label, rival.label]
        try:
            shapes = read_raw(rival._replace(size=sample.size))
        except UserError as error:
            return Problem("unreadable", str(error), files)
        if _agree(decode(read_raw(sample), encoding.table, sample.label), shapes, encoding):
            return None
        if rival.drawing:  # An export for many images is often of the objects alone, beside masks of everything.
            message = f"The shapes in {rival.label} differ from these masks. The masks are used."
            return Problem("conflict", message, [sample.label], "warning")
        message = (
            f"{sample.name} has two labels that differ, {sample.label} and {rival.label}. "
            "Move the one that is out of date out of the folder."
        )
        return Problem("conflict", message, files)

    problems = map_in_threads(problem_of, pairs, chunk=8)
    return {sample.name: problem for (sample, _), problem in zip(pairs, problems, strict=True) if problem}


def _class_of(name: int | str, encoding: Encoding) -> int | None:
    if isinstance(name, int):
        return name if name < len(encoding.classes) else None
    if meaning(name) == "ignore":
        return IGNORED
    found = find_class(name, encoding.classes)
    return Roles(encoding.classes).background if found is None and name == UNDRAWN else found


def _agree(mask: np.ndarray, shapes: RawLabel, encoding: Encoding) -> bool:
    if mask.shape != shapes.codes.shape:
        return False
    differs = np.zeros(mask.shape, bool)
    claimed = set()
    for code, value in enumerate(shapes.values):
        inside = (shapes.codes == code) & (mask != IGNORED)
        if not inside.any() or meaning(str(value.shown)) == "ignore":
            continue
        if encoding.has_meaningful_names:
            index = _class_of(value.shown, encoding)
        else:  # Each name then stands for the class that it mostly lies on, unless another name has that class.
            index = int(np.bincount(mask[inside]).argmax())
            index = None if index in claimed else index
            claimed.add(index)
        differs |= inside if index is None else inside & (mask != index)
    return not cv2.erode(differs.view(np.uint8), _EDGE, borderValue=0).any()
