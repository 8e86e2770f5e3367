"""Walking the packets of an XTF file, past any damage. No length in the file is trusted.

Only pyxtf's structures are used. Its reader unpickles an index file that lies beside the log.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from ctypes import sizeof
from typing import Any, BinaryIO, Callable, NamedTuple

from ..errors import UserError, require

pyxtf = require("pyxtf", "Reading XTF")

PORT, STARBOARD = 1, 2
MOST_SAMPLES = 2**16
_FORMAT, _MAGIC, _SONAR = 0x7B, b"\xce\xfa", 0
_START = struct.Struct("<2sB7xI")
_BLOCK, _FIXED_HEADER, _MOST_CHANNELS = 1024, 256, 64
_PING, _TRACE, _INFO = (sizeof(s) for s in (pyxtf.XTFPingHeader, pyxtf.XTFPingChanHeader, pyxtf.XTFChanInfo))


class Trace(NamedTuple):
    """One channel of one ping. Its samples start at `offset` in the file."""

    channel: int
    offset: int
    samples: int
    header: Any


def read_header(file: BinaryIO, name: str) -> tuple[Any, list[Any]]:
    """The file's header and its channels. The file is left at the first packet."""
    block = file.read(_BLOCK)
    if len(block) < _BLOCK or block[0] != _FORMAT:
        raise UserError(f"{name} is not an XTF file, or is cut off inside its header. Export the log as XTF again.")
    header = pyxtf.XTFFileHeader.from_buffer_copy(block)
    count = header.channel_count()
    block += file.read(max(_FIXED_HEADER + min(count, _MOST_CHANNELS) * _INFO - 1, 0) // _BLOCK * _BLOCK)
    if _FIXED_HEADER + count * _INFO > len(block):
        raise UserError(f"{name} has a damaged header, which claims {count} channels.")
    return header, [pyxtf.XTFChanInfo.from_buffer_copy(block, _FIXED_HEADER + n * _INFO) for n in range(count)]


def sonar_packets(
    file: BinaryIO, channels: list[Any], damaged: Callable[[int, str], None]
) -> Iterator[tuple[Any, list[Trace]]]:
    """Each ping's header and traces. `damaged` is told the place and the kind of each stretch that is skipped."""
    offset, end = file.tell(), file.seek(0, 2)
    lost = False
    while offset < end:
        try:
            kind, length = _packet_at(file, offset, end)
            if lost and kind != _SONAR:  # Any two bytes of samples can look like the start of some packet.
                raise ValueError
            if kind == _SONAR:
                ping, traces, used = _ping_at(file, offset, length, channels)
                yield ping, traces
                # A length that swallows whole pings would otherwise lose them without a word.
                if (
                    length - used > _PING + _TRACE
                    and _find_packet(file, offset + used, offset + length) < offset + length
                ):
                    raise ValueError("a packet's length covers the next packets")
            lost, offset = False, offset + length
        except ValueError as error:
            if not lost:
                damaged(offset, str(error))
            lost, offset = True, _find_packet(file, offset + 1, end)


def _packet_at(file: BinaryIO, offset: int, end: int) -> tuple[int, int]:
    file.seek(offset)
    magic, kind, length = _START.unpack(file.read(_START.size).ljust(_START.size, b"\xff"))
    if magic != _MAGIC:
        raise ValueError("no packet starts there")
    if not _START.size <= length <= end - offset:
        raise ValueError("the file is cut short, or a packet's length is wrong")
    return kind, length


def _ping_at(file: BinaryIO, offset: int, length: int, channels: list[Any]) -> tuple[Any, list[Trace], int]:
    if length < _PING:
        raise ValueError("a ping is too short for its header")
    file.seek(offset)
    ping = pyxtf.XTFPingHeader.from_buffer_copy(file.read(_PING))
    traces: list[Trace] = []
    used = _PING
    for position in range(ping.NumChansToFollow):
        if position >= len(channels) or used + _TRACE > length:
            raise ValueError("a ping claims more channels than it holds")
        file.seek(offset + used)
        header = pyxtf.XTFPingChanHeader.from_buffer_copy(file.read(_TRACE))
        # Some writers leave every number at 0, and some count from 1.
        numbered = header.ChannelNumber < len(channels) and ping.NumChansToFollow < len(channels)
        channel = (
            header.ChannelNumber if numbered and all(t.channel != header.ChannelNumber for t in traces) else position
        )
        samples = header.NumSamples or channels[channel].Reserved  # Old files give it once, for the channel.
        traces.append(Trace(channel, offset + used + _TRACE, samples, header))
        used += _TRACE + samples * channels[channel].BytesPerSample
        if used > length or samples > MOST_SAMPLES:
            raise ValueError(f"a ping claims more samples than it holds, or over {MOST_SAMPLES}")
    return ping, traces, used


def _find_packet(file: BinaryIO, offset: int, end: int) -> int:
    """The next place where a ping could start, or `end`."""
    start, step = _MAGIC + bytes([_SONAR]), 4096
    for place in range(offset, end, step):
        file.seek(place)
        if (found := file.read(step + len(start) - 1).find(start)) >= 0:
            return min(place + found, end)
    return end
