"""Large pictures and tables kept on disk, and what happens when the disk is full."""

from __future__ import annotations

import mmap
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import UserError

MOST_PIXELS = 2 * 10**9
_CHUNK = 2**22


class CannotWrite(UserError):
    """The fault is the output folder's and not an input's, so the survey stops."""

    def __init__(self, folder: Path, cause: object) -> None:
        super().__init__(
            f"Cannot write to {folder} ({cause}). Make room there or give access, and run the same command again: "
            "it goes on from the last finished file."
        )


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CannotWrite(folder, error.strerror or "the disk may be full") from error


class _OnDisk(np.memmap):
    """Gives its pages back before each access. Those of a plain memory map stay in memory once touched."""

    def __getitem__(self, key: Any) -> Any:  # numpy assigns to a slice through this too.
        if isinstance(self.base, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            self.base.madvise(mmap.MADV_DONTNEED)
        return np.asarray(self)[key]


def scratch_raster(shape: tuple[int, ...], folder: Path, name: object) -> np.ndarray:
    """Zeros on disk, so that a long line needs no more memory than a short one."""
    height, width = shape
    size = height * width
    if size > MOST_PIXELS:
        raise UserError(f"{name} would be {width}×{height} pixels, and the limit is 2 billion. Raise --pixel.")
    with writing_to(folder), tempfile.TemporaryFile(dir=folder) as file:
        # The room is taken now. A map of a sparse file finds the disk full by killing the process.
        file.writelines(bytes(min(_CHUNK, size - start)) for start in range(0, size, _CHUNK))
        file.flush()
        return _OnDisk(file, np.uint8, "r+", shape=(height, width))


def scratch_copy(table: np.ndarray, folder: Path) -> np.ndarray:
    with writing_to(folder), tempfile.TemporaryFile(dir=folder) as file:
        file.write(table.data)
        file.flush()
        return _OnDisk(file, table.dtype, "r", shape=table.shape)
