"""Holding out validation images without putting near copies of them in training."""

from __future__ import annotations

import re
import zlib
from collections import defaultdict
from collections.abc import Sequence

from ...errors import UserError
from ..samples import Sample

VALIDATION_SHARE = 0.1
_MINUTE = re.compile(r"20\d\d[-_]?[01]\d[-_]?[0-3]\d[-_T ]?[0-2]\d[-_:.]?[0-5]\d")


def recording_of(name: str) -> str:
    """The minute in an image's name if it has one, else its path without the frame number."""
    stem = re.sub(r"(_[a-z]+\.rf\.[0-9a-f]+)?\.\w+$", "", name)  # Roboflow appends a hash.
    minute = _MINUTE.search(stem.rpartition("/")[2])
    return minute[0] if minute else re.sub(r"[-_ ]*\d+[^\d/]*$", "", stem)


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
