"""A comparison from start to end. Whatever is finished in its folder is not done again."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Callable

from ...datasets.folder import DataFolder
from ...files import write_text
from ...models.weights import read_checkpoint
from ...run_folder import BEST
from .plan import FORMAT, MARKER, Entry, Run
from .pool import train_runs


def train_entries(
    entries: Sequence[Entry], data: DataFolder, out: Path, slots: Sequence[dict[str, str]], tell: Callable[[str], None]
) -> dict[Path, str]:
    """Each grid point trains once, and the best on validation gets the other seeds and folds. Returns the failures."""
    write_text(out / MARKER, json.dumps(dict(format=FORMAT)))
    failures = train_runs([runs[0] for entry in entries for runs in entry.candidates.values()], data, slots, tell)
    for entry in entries:
        tried = {title: runs[0] for title, runs in entry.candidates.items() if runs[0].trained}
        if len(tried) > 1:
            entry.chosen = max(tried, key=lambda title: validation_score(tried[title]))
        else:
            entry.chosen = next(iter(tried or entry.candidates))
    rest = [run for entry in entries for run in entry.runs[1:]]
    return {**failures, **train_runs(rest, data, slots, tell)}


def validation_score(run: Run) -> float:
    return read_checkpoint(run.folder / BEST)["meta"]["score"]
