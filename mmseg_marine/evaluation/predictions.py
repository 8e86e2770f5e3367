"""A folder of predicted masks, from any tool."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from ..datasets.labels.census import Census
from ..datasets.labels.deciding import decide_encoding
from ..datasets.labels.encoding import Encoding, LabelError, read_label
from ..datasets.labels.legend import find_legend
from ..datasets.labels.raw import read_raw
from ..datasets.layouts.finding import list_files
from ..datasets.layouts.names import says_label
from ..datasets.layouts.pairing import Entry, stem_of
from ..datasets.samples import Sample
from ..errors import UserError, abridge
from ..imaging.classes import IGNORED, SURFACE
from ..imaging.images import IMAGE_SUFFIXES, same_aspect
from ..imaging.listing import fold
from ..imaging.roles import Roles
from ..parallel import map_in_threads

_ENDINGS = ("", "m", "_mask", "_pred", "_prediction", "_seg")


class PredictionFolder:
    """Finds the mask for each sample, and decides the masks' encoding once for all of them."""

    def __init__(self, root: Path, samples: Sequence[Sample], labels: Encoding) -> None:
        if not root.is_dir():
            raise UserError(f"{root}: there is no such folder of predictions.")
        entries = list_files(root)
        self.masks = _match(root, [entry for entry in entries if entry.suffix in IMAGE_SUFFIXES], samples)
        self.resized = 0
        masks = list(self.masks.values())
        census = Census(masks)
        for position, raw in enumerate(map_in_threads(read_raw, masks, chunk=4)):
            census.add(position, raw.tally(), raw.lossy)
        legend = find_legend(root, entries)
        values = set(census.pixels)
        # Masks in the labels' own encoding are read the same way, even where they lack a class.
        like_labels = values <= labels.table.keys() and not (census.lossy or legend)
        like_labels &= len(values) != 2 or len(labels.classes) == 2
        if like_labels and any(labels.table[value] not in (0, IGNORED) for value in values):
            self.encoding = labels
            return
        try:
            self.encoding = decide_encoding(census, [legend] if legend else [])
        except LabelError as error:
            raise UserError(
                f"{root}: {error.cause} Save the predictions as PNG class indices, or add a labelmap.txt. "
                f"{abridge(error.files)}"
            ) from None
        if self.encoding.by_rank and all(value.shown != 0 for value in values):
            raise UserError(f"{root}: the masks hold {self.encoding.description}, and no 0. Add a labelmap.txt.")

    def classes(self, labelled: Sequence[str]) -> list[str]:
        found = self.encoding.classes
        if self.encoding.has_meaningful_names or (self.encoding.named_by_colour and set(found) <= set(labelled)):
            return found
        if not any(self.encoding.table.values()):  # Blank masks say nothing about the model's classes.
            return list(labelled)
        is_plain_surface = Counter(Roles(labelled).of_class) == Counter(Roles(SURFACE[: len(labelled)]).of_class)
        # A model with sky on labels without, or the reverse.
        if {len(found), len(labelled)} == {2, 3} and is_plain_surface:
            return list(SURFACE[: len(found)])
        lacks_an_unknown_class = len(found) < len(labelled) and not self.encoding.by_index
        if len(found) > len(labelled) or self.encoding.named or lacks_an_unknown_class:
            raise UserError(
                f"The predictions have {len(found)} classes ({self.encoding.description}) that do not match the "
                f"labels' {', '.join(labelled)}. Put a labelmap.txt beside them."
            )
        return list(labelled)

    def read(self, sample: Sample, size: tuple[int, ...]) -> np.ndarray:
        mask = read_label(self.masks[sample.name], self.encoding.table)
        if mask.shape == size:
            return mask
        if not same_aspect(mask.shape, size):
            raise UserError(
                f"{self.masks[sample.name].label} is {mask.shape[1]}×{mask.shape[0]}, another shape than its label's "
                f"{size[1]}×{size[0]}, so it may be padded or cropped. Save predictions at the image's own size."
            )
        self.resized += 1
        return cv2.resize(mask, size[::-1], interpolation=cv2.INTER_NEAREST_EXACT)


def _match(root: Path, files: Sequence[Entry], samples: Sequence[Sample]) -> dict[str, Sample]:
    by_stem = defaultdict(list)
    for entry in files:
        by_stem[entry.stem].append(entry)
    stems = [stem_of(Path(sample.name).name) for sample in samples]
    ending = max(_ENDINGS, key=lambda ending: sum(stem + ending in by_stem for stem in stems))
    masks, users, missing = {}, defaultdict(list), []
    for sample, stem in zip(samples, stems, strict=True):
        folders = set(fold(sample.name).split("/")[:-1]) | {sample.split}

        def likeness(entry: Entry, folders: set[str] = folders) -> tuple[int, bool]:
            return len(folders & set(map(fold, entry.folders))), any(map(says_label, entry.folders))

        candidates = by_stem.get(stem + ending, [])
        best = [entry for entry in candidates if likeness(entry) == max(map(likeness, candidates))]
        if len(best) == 1:
            masks[sample.name] = Sample(sample.name, sample.split, sample.image, str(root / best[0].name))
            users[best[0]].append(sample.name)
        else:
            missing.append(sample.name)
    missing += [name for names in users.values() if len(names) > 1 for name in names]
    if missing:
        raise UserError(
            f"{root} has no single prediction for {abridge(missing)}. Name each mask as its image is named."
        )
    return masks
