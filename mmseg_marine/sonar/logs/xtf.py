"""Triton's XTF, which most survey sonars write or export."""

from __future__ import annotations

import calendar
from math import nan, sqrt
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import UserError
from .log import SOUND_M_S, Channel, Log, Ping, Trace
from .order import settle_order
from .table import PingTable
from .xtf_packets import SIDE_OF_TYPE, Header, Numbering, StoredTrace, find_numbering, read_header, sonar_packets

_DEGREES, _GROUND_RANGE, _IBM_FLOAT, _IEEE_FLOAT = 3, 2, 1, 5
_DELTAS_PER_M = 3
_LONGEST_LATENCY_MS, _LONGEST_OFFSET_M = 30_000, 1000
_NUMBERING_NOTES = {
    Numbering.FROM_1: "Its channels are taken to be counted from 1.",
    Numbering.BY_ORDER: "Its channels' numbers are not those of its header, so they are taken in the header's order.",
}


def read_xtf(path: Path, frequency: str) -> Log:
    table = PingTable(path)
    lacks_ground_range = False
    with path.open("rb") as file:
        header = read_header(file, path)
        infos = {number: info for number, info in header.channels.items() if info.TypeOfChannel in SIDE_OF_TYPE}
        if not infos:
            raise UserError(f"{path} has no side-scan channel. It may be a multibeam or a sub-bottom log.")
        on_ground = {number for number, info in infos.items() if info.CorrectionFlags == _GROUND_RANGE}
        numbering = find_numbering(file, header)
        for fields, stored in sonar_packets(file, header, numbering, table.damaged):
            ping = _ping(fields)
            traces = {n: _trace(trace, ping, n in on_ground) for n, trace in stored.items() if n in infos}
            lacks_ground_range |= any(
                stored[n].samples and not stored[n].header.GroundRange for n in on_ground & {*stored}
            )
            table.add(ping, traces)

    channels = {number: _channel(path, info) for number, info in infos.items()}
    log = table.finish(channels, frequency)
    chosen = {side: infos[n] for n in channels for side in log.channels if log.channels[side] is channels[n]}
    _require_sides_told_apart(log, len(infos))
    log.in_degrees = header.fields.NavUnits == _DEGREES
    log.in_ground_range = any(info.CorrectionFlags == _GROUND_RANGE for info in chosen.values())
    log.offset_m = _offset(header, list(chosen.values()))
    if 0 < abs(latency := header.fields.NavigationLatency) <= _LONGEST_LATENCY_MS:
        log.latency_s = latency / 1000
        log.notes.append(f"The log's navigation latency of {latency} ms is applied.")
    if numbering in _NUMBERING_NOTES:
        log.notes.append(_NUMBERING_NOTES[numbering])
    if lacks_ground_range and log.in_ground_range:
        log.notes.append("It is in ground range but gives none, so that is taken from the slant range and altitude.")
    for side, info in chosen.items():
        _settle_sample_type(log, side, info)
    settle_order(log)
    return log


def _ping(fields: Any) -> Ping:
    is_tracked = (fields.FishPositionDeltaX or fields.FishPositionDeltaY) and not fields.FishPositionErrorCode
    return Ping(
        number=fields.PingNumber,
        time=_time_of(fields),
        x=fields.SensorXcoordinate,
        y=fields.SensorYcoordinate,
        heading=fields.SensorHeading,
        knots=fields.SensorSpeed,
        altitude=fields.SensorPrimaryAltitude,
        depth=fields.SensorDepth or nan,
        ship_x=fields.ShipXcoordinate,
        ship_y=fields.ShipYcoordinate,
        layback=fields.Layback,
        cable=fields.CableOut,
        fish_x=fields.FishPositionDeltaX / _DELTAS_PER_M if is_tracked else nan,
        fish_y=fields.FishPositionDeltaY / _DELTAS_PER_M if is_tracked else nan,
    )


def _time_of(ping: Any) -> float:
    if not (1970 < ping.Year < 2200 and 1 <= ping.Month <= 12 and ping.Day):
        return nan
    return calendar.timegm((ping.Year, ping.Month, ping.Day, ping.Hour, ping.Minute, ping.Second)) + ping.HSeconds / 100


def _trace(stored: StoredTrace, ping: Ping, on_ground: bool) -> Trace:
    slant, weight = stored.header.SlantRange, stored.header.Weight
    if on_ground:
        altitude = ping.altitude if 0 < ping.altitude < slant else 0
        return Trace(
            stored.offset, stored.samples, 0, stored.header.GroundRange or sqrt(slant**2 - altitude**2), weight
        )
    delay = stored.header.TimeDelay * SOUND_M_S / 2
    return Trace(stored.offset, stored.samples, delay if 0 < delay < slant / 2 else 0, slant, weight)


def _channel(path: Path, info: Any) -> Channel:
    side = SIDE_OF_TYPE[info.TypeOfChannel]
    return Channel(path, side, np.dtype("u1"), info.Frequency, far_to_near=side == "port")


def _offset(header: Header, infos: list[Any]) -> tuple[float, float]:
    sonar = np.mean([(info.OffsetY, info.OffsetX) for info in infos], axis=0)
    offsets = sonar - (header.fields.NavOffsetY, header.fields.NavOffsetX)
    forward, starboard = np.where(np.abs(offsets) < _LONGEST_OFFSET_M, offsets, 0).tolist()
    return forward, starboard


def _require_sides_told_apart(log: Log, declared: int) -> None:
    numbers = log.pings["number"]
    comes_twice = len(numbers) > 3 and 0.4 < np.mean(np.diff(numbers) == 0) < 0.9
    if len(log.channels) == 1 and declared > 1 and comes_twice:
        raise UserError(
            f"{log.path} stores both sides under one channel number, so port cannot be told from starboard. "
            "Export it again."
        )


def _settle_sample_type(log: Log, side: str, info: Any) -> None:
    size, channel = info.BytesPerSample, log.channels[side]
    if size not in (1, 2, 4) or info.SampleFormat == _IBM_FLOAT:
        raise UserError(f"{log.path} has samples of an unknown type. Export it with 8, 16 or 32 bits.")
    channel.sample_type = np.dtype("<f4" if (size, info.SampleFormat) == (4, _IEEE_FLOAT) else f"<u{size}")
    # Many writers leave UniPolar at 0 for unsigned samples too.
    if channel.sample_type.kind == "u" and not info.UniPolar and _looks_signed(log, side):
        channel.sample_type = np.dtype(f"<i{size}")


def _looks_signed(log: Log, side: str) -> bool:
    """Read as unsigned, signed samples leap from one end of the scale to the other where they pass through 0."""
    rows = log.rows_with(side)
    stored = np.concatenate([log.stored(ping[None], side)[0] for ping in log.pings[rows[:: len(rows) // 50 + 1]]])
    scaled = stored / 2.0 ** (8 * stored.itemsize)
    leaps = np.abs(np.diff(scaled))[np.diff(scaled >= 0.5)]
    return len(leaps) > 0 and bool(np.median(leaps) > 0.6)
