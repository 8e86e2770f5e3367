"""The header and the packets of an XTF file.

Only pyxtf's structures are used. Its reader unpickles an index file that lies beside the log.
"""

from __future__ import annotations

import struct
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from ctypes import sizeof
from enum import Enum
from functools import partial
from itertools import chain, islice, product
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from ...errors import UserError, require
from .records import Damaged, Record, read_exactly, walk

pyxtf = require("pyxtf", "Reading XTF")

SIDE_OF_TYPE = {1: "port", 2: "starboard"}
_FORMAT, _MAGIC, _SONAR = 0x7B, b"\xce\xfa", 0
_START = struct.Struct("<2sB7xI")
_BLOCK, _FIXED_HEADER, _MOST_CHANNELS = 1024, 256, 64
_PING, _TRACE, _INFO = (sizeof(s) for s in (pyxtf.XTFPingHeader, pyxtf.XTFPingChanHeader, pyxtf.XTFChanInfo))
_TRIAL_PACKETS = 100


class Numbering(Enum):
    """How a ping's channels refer to those of the header, in the order of likelihood. The first is the standard."""

    FROM_0 = 0
    FROM_1 = 1
    BY_ORDER = 2


class Header(NamedTuple):
    """`channels` has all that the header describes, by their places in it. It may declare fewer."""

    fields: Any
    channels: dict[int, Any]
    size: int


class StoredTrace(NamedTuple):
    offset: int
    samples: int
    header: Any


def read_header(file: BinaryIO, path: Path) -> Header:
    block = file.read(_BLOCK)
    if len(block) < _BLOCK or block[0] != _FORMAT:
        raise UserError(f"{path} is not an XTF file, or is cut off inside its header. Export the log as XTF again.")
    fields = pyxtf.XTFFileHeader.from_buffer_copy(block)
    count = fields.channel_count()
    block += file.read(max(_FIXED_HEADER + min(count, _MOST_CHANNELS) * _INFO - 1, 0) // _BLOCK * _BLOCK)
    if _FIXED_HEADER + count * _INFO > len(block):
        raise UserError(f"{path} has a damaged header, which claims {count} channels.")
    places = range(_FIXED_HEADER, len(block) - _INFO + 1, _INFO)
    infos = (pyxtf.XTFChanInfo.from_buffer_copy(block, place) for place in places)
    return Header(fields, {number: info for number, info in enumerate(infos) if info.BytesPerSample}, len(block))


def sonar_packets(
    file: BinaryIO, header: Header, numbering: Numbering, damaged: Callable[[int, str], None]
) -> Iterator[tuple[Any, dict[int, StoredTrace]]]:
    """Each ping's header, and its traces by their channels' places in the file's header."""
    return walk(file, header.size, partial(_packet_at, header, numbering), _find_ping, damaged)


def find_numbering(file: BinaryIO, header: Header) -> Numbering:
    """The one under which the first pings make sense, in pairs of port and starboard. A wrong one swaps the sides."""

    def lengths_only(file: BinaryIO, offset: int) -> Record:
        kind, length = _start_of(file)
        return Record(length, length, offset if kind == _SONAR else None)

    offsets = list(islice(walk(file, header.size, lengths_only, _find_ping, lambda *_: None), _TRIAL_PACKETS))
    understood: dict[Numbering, list[list[int]]] = {numbering: [] for numbering in Numbering}
    for numbering, offset in product(Numbering, offsets):
        with suppress(Damaged):
            file.seek(offset)
            understood[numbering].append(list(_packet_at(header, numbering, file, offset).contents[1]))
    most = max(map(len, understood.values()))
    fitting = [numbering for numbering, pings in understood.items() if len(pings) >= 0.9 * most]
    paired = (n for n in fitting if n is not Numbering.BY_ORDER and _is_paired(understood[n], header))
    return next(paired, fitting[0])


def _is_paired(pings: list[list[int]], header: Header) -> bool:
    counts = Counter(chain.from_iterable(pings))
    kinds = [header.channels[channel].TypeOfChannel for channel in sorted(counts) if counts[channel] > len(pings) / 20]
    sides = [kind for kind in kinds if kind in SIDE_OF_TYPE]
    return bool(sides) and sides == [*SIDE_OF_TYPE] * (len(sides) // 2)


def _find_ping(block: bytes) -> int:
    return block.find(_MAGIC + bytes([_SONAR]))


def _start_of(file: BinaryIO) -> tuple[int, int]:
    """A packet's kind and length."""
    magic, kind, length = _START.unpack(read_exactly(file, _START.size))
    if magic != _MAGIC:
        raise Damaged("no packet starts there")
    if length < (_PING if kind == _SONAR else _START.size):
        raise Damaged("a packet is too short for its header")
    return kind, length


def _packet_at(header: Header, numbering: Numbering, file: BinaryIO, offset: int) -> Record:
    kind, length = _start_of(file)
    if kind != _SONAR:
        return Record(length, length)
    file.seek(offset)
    ping = pyxtf.XTFPingHeader.from_buffer_copy(read_exactly(file, _PING))
    if numbering is Numbering.BY_ORDER and ping.NumChansToFollow < header.fields.NumberOfSonarChannels:
        raise Damaged("a ping does not say which of the channels it holds")
    traces: dict[int, StoredTrace] = {}
    used = _PING
    for position in range(ping.NumChansToFollow):
        if used + _TRACE > length:
            raise Damaged("a ping claims more channels than it holds")
        file.seek(offset + used)
        fields = pyxtf.XTFPingChanHeader.from_buffer_copy(read_exactly(file, _TRACE))
        channel = position if numbering is Numbering.BY_ORDER else fields.ChannelNumber - numbering.value
        if channel not in header.channels or channel in traces:
            raise Damaged("a ping has a channel that the file's header does not describe")
        info = header.channels[channel]
        samples = fields.NumSamples
        # Old files give it once, for the channel. In newer ones 0 is a channel that is switched off.
        if not samples and (fields.SlantRange or fields.GroundRange):
            samples = info.Reserved
        traces[channel] = StoredTrace(offset + used + _TRACE, samples, fields)
        used += _TRACE + samples * info.BytesPerSample
        if used > length:
            raise Damaged("a ping claims more samples than it holds")
    return Record(length, used, (ping, traces))
