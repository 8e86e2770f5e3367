"""Holding out validation images without putting near copies of them in training."""

from __future__ import annotations

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence

from ...errors import UserError
from ..samples import Sample

VALIDATION_SHARE = 0.1
_STRETCHES = 10
_MINUTE = re.compile(r"20\d\d[-_]?[01]\d[-_]?[0-3]\d[-_T ]?[0-2]\d[-_:.]?[0-5]\d")


def recording_of(name: str) -> str:
    """The minute in an image's name if it has one, else its path without the frame number."""
    stem = re.sub(r"(_[a-z]+\.rf\.[0-9a-f]+)?\.\w+$", "", name)  # Roboflow appends a hash.
    minute = _MINUTE.search(stem.rpartition("/")[2])
    return minute[0] if minute else re.sub(r"[-_ ]*\d+[^\d/]*$", "", stem)


def independent_groups(names: Sequence[str], fewest: int) -> tuple[list[int], str]:
    """A group number for each name, such that near copies share a group, and what the groups are.

    `names` are in natural order. Too few recordings are cut into stretches of neighbouring frames instead.
    """
    recordings = [recording_of(name) for name in names]
    numbers = {recording: number for number, recording in enumerate(dict.fromkeys(recordings))}
    if len(numbers) >= fewest:
        return [numbers[recording] for recording in recordings], "recordings"
    stretches = min(max(fewest, _STRETCHES), len(names))
    return [position * stretches // len(names) for position in range(len(names))], "stretches of neighbouring frames"


def carve_fold(samples: Sequence[Sample], fold: int, folds: int) -> tuple[list[Sample], list[Sample]]:
    """The images outside and inside one of `folds` parts, which are as even as whole recordings allow."""
    if not 2 <= folds <= len(samples):
        raise UserError(f"{len(samples)} labelled images cannot be cut into {folds} folds.")
    groups, _ = independent_groups([sample.name for sample in samples], folds)
    sizes, fold_of = [0] * folds, {}
    for group, size in Counter(groups).most_common():
        fold_of[group] = sizes.index(min(sizes))
        sizes[fold_of[group]] += size
    inside = [fold_of[group] == fold for group in groups]
    return [s for s, held in zip(samples, inside) if not held], [s for s, held in zip(samples, inside) if held]


def carve_validation(samples: Sequence[Sample]) -> tuple[list[Sample], list[Sample], str]:
    """The training images, the validation images, and how they were chosen. `samples` are in natural order."""
    if len(samples) < 2:
        raise UserError("Training needs at least two labelled images, since one is held out for validation.")
    recordings = defaultdict(list)
    for sample in samples:
        recordings[recording_of(sample.name)].append(sample.name)
    wanted = max(round(VALIDATION_SHARE * len(samples)), 1)

    held: set[str] = set()
    chosen = 0
    # A hash orders them, so that the choice is the same for every seed and every machine.
    for recording in sorted(recordings, key=lambda name: zlib.crc32(name.encode(errors="surrogateescape"))):
        if len(held) < wanted and len(held) + len(recordings[recording]) <= min(2.5 * wanted, len(samples) / 2):
            held.update(recordings[recording])
            chosen += 1
    how = f"{chosen} whole recordings of {len(recordings)}"
    if len(held) < wanted / 2:
        held = {
            name for names in recordings.values() for name in names[-max(round(VALIDATION_SHARE * len(names)), 1) :]
        }
        how = "the last frames of each recording, as there are too few recordings to spare a whole one"
    return [s for s in samples if s.name not in held], [s for s in samples if s.name in held], how
