"""A data folder, checked: its samples, its classes and all of its problems."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..errors import UserError, abridge
from ..imaging.classes import IGNORED
from ..imaging.images import read_image
from .boxes import boxes_of
from .labels.conflicts import add_drawn_values, find_conflicts
from .labels.deciding import decide_encoding
from .labels.encoding import Encoding, LabelError, UnknownLabels, read_label
from .labels.legend import find_legend, legend_from_option
from .layouts.contents import Contents, list_contents
from .layouts.finding import EXPECTED, find_layout
from .layouts.pairing import Entry
from .layouts.published import published_classes
from .layouts.recordings import carve_fold, carve_validation
from .samples import SPLITS, UNSPLIT, FolderOptions, Layout, Problem, Sample
from .scanning import Scan

_SKIPPABLE = ("unpaired", "unreadable", "size mismatch", "duplicate", "conflict")
_RECENT = 4


@dataclass
class DataFolder:
    """`fingerprint` is a digest of all that results depend on: images, labels, names, splits and the encoding.

    Where it `holds_boxes`, labels are read as filled boxes, which are for counting and showing, and are no masks.
    """

    root: Path
    layout: str
    samples: list[Sample]
    problems: list[Problem]
    notes: list[str]
    sizes: Counter[tuple[int, int]]
    bit_depth: int
    encoding: Encoding = field(default_factory=lambda: Encoding("undecided", [], {}))
    pixels_per_class: dict[str, list[int]] = field(default_factory=dict)
    fingerprint: str = ""
    holds_boxes: bool = False

    @property
    def ok(self) -> bool:
        return all(problem.severity != "error" for problem in self.problems)

    @property
    def images_per_split(self) -> dict[str, int]:
        counts = Counter(sample.split for sample in self.samples)
        return {split: counts[split] for split in (*SPLITS, UNSPLIT) if counts[split]}

    @property
    def is_empty(self) -> bool:
        """Whether its labels say that there is nothing in any of the images."""
        return self.holds_boxes and not any(sample.drawing and sample.drawing.shapes for sample in self.samples)

    def require_ok(self, for_training: bool = True, takes_boxes: bool = False) -> None:
        errors = [p for p in self.problems if p.severity == "error" and (for_training or p.kind != "one class")]
        if errors:
            lines = [f"  {problem.message} {abridge(problem.files)}" for problem in errors[:10]]
            skippable = all(problem.kind in _SKIPPABLE for problem in errors)
            skip = " `--skip-bad` leaves these files out." if skippable else ""
            closing = f"`mmseg-marine check {self.root}` lists every problem.{skip}"
            raise UserError("\n".join([f"{self.root} cannot be used as it is:", *lines, closing]))
        if self.holds_boxes and not (takes_boxes or self.is_empty):
            raise UserError(
                f"{self.root} has boxes, and this needs masks. `mmseg-marine outline {self.root} --out DIR` makes "
                "model-labelled ones. `mmseg-marine train` and `mmseg-marine evaluate` take the boxes as they are."
            )

    def split(self, name: str, fold: Sequence[int] | None = None) -> list[Sample]:
        """A split's samples. Where the folder has no `val`, it is carved from `train`.

        `fold` is (k, K). Part k of the images outside `test` is then `val`, or `test` if the folder has none.
        """
        if fold:
            return self._fold(*fold)[name]
        if name == UNSPLIT:
            return self.samples
        if name in ("train", "val") and "val" not in self.images_per_split and self._training_pool():
            training, validation, _ = carve_validation(self._training_pool())
            return validation if name == "val" else training
        samples = self._training_pool() if name == "train" else [s for s in self.samples if s.split == name]
        if not samples:
            raise UserError(f"{self.root} has no labelled {name} split, only: {', '.join(self.images_per_split)}.")
        return samples

    def without_split(self, name: str) -> DataFolder:
        return replace(self, samples=[sample for sample in self.samples if sample.split != name])

    def describe_validation(self) -> str:
        if "val" in self.images_per_split:
            return "the folder's own"
        return carve_validation(self._training_pool())[2]

    def read(self, sample: Sample) -> tuple[np.ndarray, np.ndarray]:
        """The RGB image and its class indices."""
        return read_image(sample.image, self.bit_depth), read_label(sample, self.encoding.table)

    def _fold(self, fold: int, folds: int) -> dict[str, list[Sample]]:
        rest, held = carve_fold([sample for sample in self.samples if sample.split != "test"], fold, folds)
        if "test" in self.images_per_split:
            return dict(train=rest, val=held, test=self.split("test"))
        training, validation, _ = carve_validation(rest)
        return dict(train=training, val=validation, test=held)

    def _training_pool(self) -> list[Sample]:
        return [sample for sample in self.samples if sample.split in ("train", UNSPLIT)]


_recent: dict[tuple, DataFolder] = {}


def require_folder(path: str | Path) -> Path:
    root = Path(path).expanduser().absolute()
    if not root.is_dir():
        raise UserError(f"{path}: there is no such data folder. Expected: {EXPECTED}.")
    return root


def inspect_folder(path: str | Path, options: FolderOptions | None = None) -> DataFolder:
    """Check a folder. The result is reused while no file in it changes, since each split's dataset asks for it."""
    root = require_folder(path)
    options = options or FolderOptions()
    contents = list_contents(root)
    key = (root, repr(options), hash(tuple(_state(root, entry) for entry in contents.files)), *map(len, contents))
    if key not in _recent:
        if len(_recent) == _RECENT:
            del _recent[next(iter(_recent))]
        _recent[key] = _inspect(root, contents, options)
    # Each caller gets its own. Samples cannot be changed, and copying each would be slow.
    return replace(deepcopy(replace(_recent[key], samples=[])), samples=list(_recent[key].samples))


def _state(root: Path, entry: Entry) -> int:
    try:
        status = Path(root, entry.name).stat()
    except OSError:  # A broken link, which the check reports.
        return hash(entry)
    return hash((entry, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))


def _inspect(root: Path, contents: Contents, options: FolderOptions) -> DataFolder:
    layout = find_layout(root, contents, options.empty)
    folder = _read_labels(root, contents.files, options, layout)
    conflicts = find_conflicts(folder.samples, layout.rivals, folder.encoding) if folder.encoding.classes else {}
    left_out = {name for name, problem in conflicts.items() if problem.severity == "error"}
    if left_out and options.skip_bad:
        layout.samples = [sample for sample in layout.samples if sample.name not in left_out]
        folder = _read_labels(root, contents.files, options, layout)
    by_message: dict[str, Problem] = {}
    for problem in conflicts.values():
        by_message.setdefault(problem.message, replace(problem, files=[])).files += problem.files
    folder.problems += by_message.values()

    folder.notes = [note.replace(f"{root}/", "") for note in folder.notes]
    for problem in folder.problems:
        problem.message = problem.message.replace(f"{root}/", "")
        problem.files = [name.removeprefix(f"{root}/") for name in problem.files]
        if options.skip_bad and problem.kind in _SKIPPABLE:
            problem.severity = "warning"
    return folder


def _read_labels(root: Path, entries: list[Entry], options: FolderOptions, layout: Layout) -> DataFolder:
    scan = Scan(layout.samples, options)
    problems, notes = layout.problems + scan.problems, layout.notes + scan.notes
    if scan.bit_depth > 8:
        notes.append(f"Images stored with 16 bits are read as {scan.bit_depth}-bit.")
    folder = DataFolder(root, layout.description, scan.samples, problems, notes, scan.sizes, scan.bit_depth)
    folder.holds_boxes = layout.holds_boxes
    if scan.samples:
        try:
            folder.encoding = _encoding(root, entries, options, layout, scan, problems)
            _count_classes(folder, scan)
            if folder.holds_boxes:
                folder.encoding.description = "boxes around things, which are not their outlines"
        except LabelError as error:
            problems.append(Problem(error.kind, str(error), error.files))
        except UserError as error:
            problems.append(Problem("label map", str(error)))
    else:
        problems.append(Problem("empty", f"No image has a usable label. Expected: {EXPECTED}."))
    folder.fingerprint = _fingerprint(folder, scan)
    return folder


def _fingerprint(folder: DataFolder, scan: Scan) -> str:
    table = sorted(map(repr, folder.encoding.table.items()))
    digest = hashlib.sha256(ascii((folder.encoding.classes, table, folder.bit_depth)).encode())
    if folder.holds_boxes:
        digest.update(ascii([boxes_of(sample, folder.encoding) for sample in scan.samples]).encode())
    for sample, label in zip(scan.samples, scan.label_digests, strict=True):
        digest.update(ascii((sample.name, sample.split, sample.digest, label, sample.label_orientation)).encode())
    return digest.hexdigest()


def _encoding(
    root: Path, entries: list[Entry], options: FolderOptions, layout: Layout, scan: Scan, problems: list[Problem]
) -> Encoding:
    legends = [legend_from_option(options.classes)] if options.classes else []
    if own := find_legend(root, entries):
        legends.append(own)
    census = scan.census if scan.census.pixels else scan.drawn
    is_named = census is scan.drawn and not layout.holds_ids
    drawn = (layout.drawn_classes or []) if is_named else None
    try:
        encoding = decide_encoding(census, legends, options.ignore, drawn, layout.holds_ids)
    except UnknownLabels as error:  # Go on without them, to report the other problems in this pass too.
        problems.append(Problem(error.kind, str(error), error.files))
        encoding = decide_encoding(census, legends, [*options.ignore, *error.values], drawn, layout.holds_ids)
    if not encoding.named and (names := published_classes(scan.samples, len(encoding.classes))):
        encoding = encoding.renamed(names)
    if census is not scan.drawn:
        add_drawn_values(encoding, scan.drawn, options.ignore)
    return encoding


def _count_classes(folder: DataFolder, scan: Scan) -> None:
    classes = folder.encoding.classes
    for split in folder.images_per_split:
        counts = folder.pixels_per_class[split] = [0] * len(classes)
        for value, pixels in (scan.census.pixels_by_split[split] + scan.drawn.pixels_by_split[split]).items():
            if (index := folder.encoding.table[value]) != IGNORED:
                counts[index] += pixels
        absent = [name for name, pixels in zip(classes, counts) if not pixels]
        if absent and not folder.is_empty:
            message = f"The class {abridge(absent, 8)} is absent from the split {split}."
            folder.problems.append(Problem("absent class", message, severity="warning"))
    if folder.is_empty:
        message = "No image has anything in it. They serve to count false contacts, and to train on beside others."
        folder.problems.append(Problem("no boxes", message, severity="warning"))
    elif len(set(folder.encoding.table.values()) - {IGNORED}) < 2:
        message = "The labels hold only one class, so there is nothing to tell apart. Check how they were exported."
        folder.problems.append(Problem("one class", message))
