"""Walking the records of a binary file, past any damage. No length in the file is trusted."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, NamedTuple

_CHUNK, _OVERLAP = 2**14, 256


class Damaged(Exception):
    """No sound record starts at this place. The message says why."""


class Record(NamedTuple):
    """`used` is as much of `length` as the contents account for. `contents` is None for a record of no interest."""

    length: int
    used: int
    contents: Any = None


def walk(
    file: BinaryIO,
    offset: int,
    parse: Callable[[BinaryIO, int], Record],
    find_start: Callable[[bytes], int],
    damaged: Callable[[int, str], None],
) -> Iterator[Any]:
    """The contents of each record from `offset` on.

    `parse` reads the record at a place, to which the file is set. `find_start` gives the first place in some bytes
    where a ping could start, or -1. `damaged` is told the place and the cause of each stretch that is skipped.
    """
    end = file.seek(0, 2)
    lost = False
    while offset < end:
        try:
            file.seek(offset)
            record = parse(file, offset)
            if not 0 < record.length <= end - offset:
                raise Damaged("the file is cut short, or a record's length is wrong")
            if record.contents is not None:
                yield record.contents
            # A length that swallows whole pings would otherwise lose them without a word.
            following = offset + record.length
            has_slack = record.length - record.used > _OVERLAP
            if has_slack and _next_start(file, offset + record.used, following, find_start) < following:
                raise Damaged("a record's length covers the next records")
            lost, offset = False, following
        except Damaged as error:
            if not lost:
                damaged(offset, str(error))
            lost, offset = True, _next_start(file, offset + 1, end, find_start)


def read_exactly(file: BinaryIO, size: int) -> bytes:
    block = file.read(size)
    if len(block) < size:
        raise Damaged("the file is cut short")
    return block


class Fields:
    """Named numbers at fixed places in a header, each given as its offset and its `struct` code."""

    def __init__(self, size: int, /, **fields: tuple[int, str]) -> None:
        self.size, self.offsets = size, {name: offset for name, (offset, _) in fields.items()}
        self._names = sorted(fields, key=self.offsets.__getitem__)
        layout = "<"
        for offset, code in (fields[name] for name in self._names):
            layout += f"{offset - struct.calcsize(layout)}x{code}"
        self._layout = struct.Struct(layout)

    def read(self, file: BinaryIO) -> dict[str, Any]:
        return dict(zip(self._names, self._layout.unpack_from(read_exactly(file, self.size))))


def _next_start(file: BinaryIO, offset: int, end: int, find_start: Callable[[bytes], int]) -> int:
    for place in range(offset, end, _CHUNK):
        file.seek(place)
        if (found := find_start(file.read(_CHUNK + _OVERLAP))) >= 0:
            return min(place + found, end)
    return end
