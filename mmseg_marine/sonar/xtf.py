"""An XTF log: a small table with a row for each ping, and its samples on demand."""

from __future__ import annotations

import calendar
from array import array
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ..errors import UserError
from .packets import PORT, STARBOARD, Trace, read_header, sonar_packets

SIDES = ("port", "starboard")
_DEGREES, _GROUND_RANGE, _IBM_FLOAT, _IEEE_FLOAT = 3, 2, 1, 5
_RANGES_M = (0.5, 2000)
_SOUND_M_S = 1500
_FROM_HEADER = dict(
    number="PingNumber",
    x="SensorXcoordinate",
    y="SensorYcoordinate",
    ship_x="ShipXcoordinate",
    ship_y="ShipYcoordinate",
    heading="SensorHeading",
    knots="SensorSpeed",
    altitude="SensorPrimaryAltitude",
    layback="Layback",
    cable="CableOut",
)
_OF_TRACE = ("offset", "samples", "start", "range", "weight")
_COLUMNS = ["time", *_FROM_HEADER, *(f"{side}_{name}" for side in SIDES for name in _OF_TRACE)]


@dataclass
class XtfLog:
    """`pings` has the fields in `_COLUMNS`. A side that a ping lacks has no samples; an unknown time is NaN."""

    path: Path
    pings: np.ndarray
    sample_types: dict[str, np.dtype]
    in_degrees: bool
    in_ground_range: bool
    offset_m: tuple[float, float]  # From the antenna to the sonar: forward, and to starboard.
    damage: list[str] = field(default_factory=list)

    def samples(self, file: BinaryIO, pings: np.ndarray, side: str) -> np.ndarray:
        """Amplitudes as stored, for pings with one number of samples."""
        stored = np.empty((len(pings), int(pings[f"{side}_samples"][0])), self.sample_types[side])
        for row, offset in zip(stored, pings[f"{side}_offset"].astype(np.int64).tolist()):
            file.seek(offset)
            file.readinto(row)  # type: ignore[attr-defined]
        if stored.dtype.kind == "f":
            stored = np.abs(np.nan_to_num(stored)).clip(0, 1e20)
        return stored * np.exp2(-pings[f"{side}_weight"].clip(-32, 32)).astype(np.float32)[:, None]


def read_log(path: Path, frequency: str = "high") -> XtfLog:
    table = array("d")
    damage: list[str] = []

    def damaged(offset: int, why: str) -> None:
        place = f"after ping {table[-len(_COLUMNS) + 1]:.0f}" if table else "before the first ping"
        damage.append(f"at byte {offset:,}, {place} ({why})")

    with path.open("rb") as file:
        header, channels = read_header(file, str(path))
        chosen = _choose_channels(channels, frequency, path)
        for ping, traces in sonar_packets(file, channels, damaged):
            wanted = {side: trace for trace in traces for side in chosen if chosen[side] == trace.channel}
            usable = {side: t for side, t in wanted.items() if t.samples > 1 and _is_range(t.header.SlantRange)}
            if any(trace.header.SlantRange and side not in usable for side, trace in wanted.items()):
                damaged(traces[0].offset, f"a range is outside {_RANGES_M[0]} to {_RANGES_M[1]} m")
            if usable:
                _append(table, ping, usable)
    if not table:
        cause = f" It is damaged {damage[0]}." if damage else ""
        raise UserError(f"{path} holds no side-scan pings with a range.{cause}")
    infos = [channels[channel] for channel in chosen.values()]
    offsets = np.mean([(info.OffsetY, info.OffsetX) for info in infos], axis=0) - (header.NavOffsetY, header.NavOffsetX)
    forward, starboard = np.where(np.abs(offsets) < 1000, offsets, 0).tolist()
    return XtfLog(
        path,
        np.frombuffer(table, [(name, float) for name in _COLUMNS]),
        {side: _sample_type(channels[channel], path) for side, channel in chosen.items()},
        header.NavUnits == _DEGREES,
        infos[0].CorrectionFlags == _GROUND_RANGE,
        (forward, starboard),
        damage,
    )


def _is_range(metres: float) -> bool:
    return _RANGES_M[0] <= metres <= _RANGES_M[1]


def _choose_channels(channels: list[Any], frequency: str, path: Path) -> dict[str, int]:
    chosen = {}
    for side, kind in zip(SIDES, (PORT, STARBOARD)):
        # Where frequencies are not given, the low one comes first.
        own = sorted((info.Frequency, n) for n, info in enumerate(channels) if info.TypeOfChannel == kind)
        if own:
            chosen[side] = own[-1 if frequency == "high" else 0][1]
    if not chosen:
        raise UserError(f"{path} has no side-scan channel. It may be a multibeam or a sub-bottom log.")
    return chosen


def _sample_type(info: Any, path: Path) -> np.dtype:
    if info.BytesPerSample not in (1, 2, 4) or info.SampleFormat == _IBM_FLOAT:
        raise UserError(f"{path} has samples of an unknown type. Export it with 8, 16 or 32 bits.")
    return np.dtype(
        "<f4" if (info.BytesPerSample, info.SampleFormat) == (4, _IEEE_FLOAT) else f"<u{info.BytesPerSample}"
    )


def _append(table: array, ping: Any, traces: dict[str, Trace]) -> None:
    row = [_time_of(ping), *(getattr(ping, name) for name in _FROM_HEADER.values())]
    width, sides_at = len(_COLUMNS), len(row)
    starts = {side: -width + sides_at + SIDES.index(side) * len(_OF_TRACE) for side in traces}
    # Some sonars write each side as a packet of its own.
    if not (table and table[1 - width] == row[1] and not any(table[start + 1] for start in starts.values())):
        table.extend(row + [0.0] * (width - sides_at))
    for side, trace in traces.items():
        delay = trace.header.TimeDelay * _SOUND_M_S / 2
        start = delay if 0 < delay < trace.header.SlantRange / 2 else 0
        for position, value in enumerate(
            (trace.offset, trace.samples, start, trace.header.SlantRange, trace.header.Weight)
        ):
            table[starts[side] + position] = value


def _time_of(ping: Any) -> float:
    if not (1970 < ping.Year < 2200 and 1 <= ping.Month <= 12 and ping.Day):
        return np.nan
    return calendar.timegm((ping.Year, ping.Month, ping.Day, ping.Hour, ping.Minute, ping.Second)) + ping.HSeconds / 100
