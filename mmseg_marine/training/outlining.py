"""Turning boxes around sonar targets into model-labelled masks."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from ..datasets.boxes import Box, boxes_of
from ..datasets.folder import DataFolder, inspect_folder
from ..datasets.layouts.names import without_role
from ..datasets.samples import UNSPLIT, FolderOptions
from ..datasets.writing import DatasetWriter
from ..errors import UserError, abridge
from ..files import read_text
from ..imaging.classes import IGNORED, SONAR, meaning
from ..imaging.images import read_image
from ..imaging.regions import convex_hull
from ..imaging.roles import Role, Roles
from ..inference.close_up import CloseUp
from ..inference.segmenter import Segmenter
from ..inference.targets import TargetFinder
from ..progress import with_progress
from .running import require_new_run

OUTLINER = "wreck"
_SHARES_OF_TILE = (0.4, 0.65)
_LEVELS = (0.0, -1.0, -2.0, -3.0)  # Log-odds. The box says that something is there, so doubtful pixels may do.
_SPANNED = 0.85
_SMALLEST_PIECE = 0.05


def masks_for_run(data: Path, out: Path, options: FolderOptions) -> tuple[Path, FolderOptions, list[str]]:
    """What a run in `out` trains on, and notes. Boxes are outlined into the run's folder, once."""
    folder = inspect_folder(data, options)
    if not folder.holds_boxes:
        return data, options, []
    folder.require_ok(takes_boxes=True)
    masks = out / "model-labelled"
    if "RANK" in os.environ:
        raise UserError(f"{data} has boxes. To train in several processes, run `mmseg-marine outline` on it first.")
    if not masks.exists():
        require_new_run(out, data)
        outline_boxes(folder, masks)
    elif not ((masks / "classes.txt").is_file() and folder.fingerprint in read_text(masks / "classes.txt")):
        raise UserError(f"{masks} was not made from {data} as that is now. Choose another --out.")
    notes = [
        *folder.notes,
        *(f"Warning: {problem.message}" for problem in folder.problems),
        f"The labels are boxes. `{OUTLINER}` has outlined them, and these model-labelled masks are in {masks}.",
        "The validation mIoU is agreement with those masks. `mmseg-marine evaluate` scores the boxes.",
    ]
    return masks, FolderOptions(ignore=(IGNORED,), masks_as="upright", skip_bad=options.skip_bad), notes


def outline_boxes(folder: DataFolder, out: Path, model: str | Path = OUTLINER) -> int:
    """Write the images with masks, under their own names and splits. Returns the number of boxes."""
    classes, numbers = _classes(folder)
    if out.resolve().is_relative_to(folder.root.resolve()):
        raise UserError(f"{out} is inside {folder.root}, where its masks would pass for the labels. Put it elsewhere.")
    finder, count = TargetFinder(Segmenter.load(model)), 0
    provenance = f"These masks are model-labelled, by {Path(model).name}, from the boxes {folder.fingerprint}."
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=out.parent) as partial:
        writer = DatasetWriter(Path(partial, "data"), classes, provenance)
        for sample, name in with_progress(list(zip(folder.samples, _names(folder), strict=True)), "Outlining"):
            grey = cv2.cvtColor(read_image(sample.image, folder.bit_depth), cv2.COLOR_RGB2GRAY)
            boxes = [box._replace(class_index=numbers[box.class_index]) for box in boxes_of(sample, folder.encoding)]
            boxes = [box for box in boxes if box.class_index]
            writer.add_copy(name, Path(sample.image), _mask(finder, grey, boxes))
            count += len(boxes)
        if out.exists():
            out.rmdir()
        writer.root.rename(out)
    return count


def _mask(finder: TargetFinder, grey: np.ndarray, boxes: Sequence[Box]) -> np.ndarray:
    mask = np.zeros_like(grey)
    for box in sorted(boxes, key=lambda box: -box.width * box.height):
        part = mask[box.window]
        if box.class_index == IGNORED:
            part[part == 0] = IGNORED
            continue
        inside, doubtful = outline(_odds_in(finder, grey, box))
        part[doubtful & (part == 0)] = IGNORED
        part[inside] = box.class_index
    return mask


def outline(odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From the log-odds inside a box: the target, as one convex region, and the pixels that are left in doubt."""
    for level in _LEVELS:
        inside = convex_hull(_without_specks(odds > level))
        _, _, width, height = cv2.boundingRect(inside.view(np.uint8))
        if min(height / odds.shape[0], width / odds.shape[1]) >= _SPANNED:
            return inside, ~inside & (odds > level - 1)
    # The model sees only a part, or nothing. The middle of a box is on its target, however that lies.
    rows, columns = np.indices(odds.shape)
    middle = np.hypot((rows + 0.5) / odds.shape[0] - 0.5, (columns + 0.5) / odds.shape[1] - 0.5) < 0.2
    inside = convex_hull(middle | _without_specks(odds > _LEVELS[1]))
    return inside, ~inside


def _without_specks(marked: np.ndarray) -> np.ndarray:
    _, numbered, statistics, _ = cv2.connectedComponentsWithStats(marked.view(np.uint8))
    return marked & (statistics[:, cv2.CC_STAT_AREA] >= _SMALLEST_PIECE * marked.sum())[numbered]


def _odds_in(finder: TargetFinder, grey: np.ndarray, box: Box) -> np.ndarray:
    looks = []
    for share in _SHARES_OF_TILE:
        close_up = CloseUp.around(*box[:4], side=max(box.width, box.height, 8) / share)
        odds = close_up.in_window(finder.odds_both_ways(close_up.tile_of(grey, finder.tile)), grey.shape)
        rows, columns = close_up.window(grey.shape)
        looks.append(odds[box._replace(left=box.left - columns.start, top=box.top - rows.start).window])
    return np.mean(looks, axis=0)


def _classes(folder: DataFolder) -> tuple[Sequence[str], dict[int, int]]:
    """The masks' classes, and the number in them of each class of box."""
    names = folder.encoding.classes
    if not folder.holds_boxes:
        raise UserError(f"{folder.root} has masks or outlines already, and can be trained on as it is.")
    if folder.is_empty:
        raise UserError(f"{folder.root} has no box, so nothing can be learned from it alone. Add images with targets.")
    if {Role.WATER, Role.SKY} & set(Roles(names).of_class):
        raise UserError(
            f"{folder.root} has boxes of {abridge(names[1:])}. Boxes serve for sonar targets; water and sky need "
            "outlines. Draw them with polygons or a brush."
        )
    if not folder.encoding.named:
        names = list(SONAR) if len(names) == 2 else [SONAR[0], *names[1:]]
    targets = [index for index, name in enumerate(names) if meaning(name) != "background"]
    numbers = {**dict.fromkeys(range(len(names)), 0), **{index: n for n, index in enumerate(targets, start=1)}}
    return [SONAR[0], *(names[index] for index in targets)], {**numbers, IGNORED: IGNORED}


def _names(folder: DataFolder) -> list[str]:
    """Names and subfolders are kept, since they say which recording an image is from and which are copies."""
    taken: set[str] = set()
    names = []
    for sample in folder.samples:
        *folders, file_name = sample.name.split("/")
        parts = ["" if sample.split == UNSPLIT else sample.split, *map(without_role, folders), Path(file_name).stem]
        name = first = "/".join(filter(None, parts))
        for copy in range(2, len(folder.samples) + 2):
            if name.casefold() not in taken:
                break
            name = f"{first}_{copy}"
        taken.add(name.casefold())
        names.append(name)
    return names
