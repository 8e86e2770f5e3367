"""Converted models, kept so that only the first use of a model waits for its conversion."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path

from ...files import cache_folder, digest_of

_LIMIT_BYTES = 2 * 2**30
_PACKAGE = Path(__file__).parents[2]


def entry_for(model: Path, engine: str) -> Path:
    """Named after everything that shapes the graph: the weights, the engine, and our layers' code."""
    code = sorted([*(_PACKAGE / "models").rglob("*.py"), *(_PACKAGE / "inference").rglob("*.py")])
    digest = digest_of([model, *code], f"{engine} {version(engine.partition('-')[0])}")
    return cache_folder() / "engines" / digest[:32]


@contextmanager
def filling(entry: Path) -> Iterator[Path]:
    """Yields a folder that becomes `entry` when it is complete."""
    entry.parent.mkdir(parents=True, exist_ok=True)
    partial = Path(tempfile.mkdtemp(prefix="partial-", dir=entry.parent))
    try:
        yield partial
        shutil.rmtree(entry, ignore_errors=True)
        partial.rename(entry)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    _evict(entry.parent)


def mark_used(entry: Path) -> None:
    with suppress(OSError):
        os.utime(entry)


def _evict(root: Path) -> None:
    total = 0
    for position, entry in enumerate(sorted(root.iterdir(), key=lambda path: -path.stat().st_mtime)):
        total += sum(file.stat().st_size for file in entry.rglob("*"))
        if position and total > _LIMIT_BYTES:
            shutil.rmtree(entry, ignore_errors=True)
