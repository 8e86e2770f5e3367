"""A voyage as an XTF log, with the truth about its wrecks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import require
from ...files import atomic, require_empty, write_text
from ...parallel import map_in_threads
from ...reports.tables import Table
from .echoes import beam_pattern, insonify, speckle, spread_beam
from .hulls import Hull
from .seabed import Seabed, random_seabed
from .voyage import Line, Voyage, lay_clutter, sail, sink_wrecks

_START = datetime(2026, 6, 1, 10)
_BLOCK = 256
_FREQUENCIES_KHZ = (300, 600)
_SAMPLE_FORMATS = {"uint8": 8, "uint16": 3, "uint32": 2, "float32": 5}


@dataclass(frozen=True)
class Recorder:
    """How the log is written. From halfway, the range is multiplied by `range_change`."""

    sample_type: str = "uint16"
    samples: int = 1024
    two_frequencies: bool = False
    crs: str | None = None
    fix_interval: float = 1.0
    range_change: float = 1.0


def write_survey_line(
    out: Path, line: Line, seed: int, recorder: Recorder | None = None, layout: int | None = None, clutter: bool = False
) -> int:
    """Writes generated.xtf and targets.csv. Returns the number of wrecks.

    `seed` gives the seabed and the sonar, and also what lies on the seabed unless that has its own `layout`.
    """
    require_empty(out)
    voyage, rng = sail(line), np.random.default_rng(seed if layout is None else layout)
    hulls = sink_wrecks(rng, line, voyage)
    mats = lay_clutter(rng, line, voyage, hulls) if clutter else []
    write_log(out / "generated.xtf", line, voyage, hulls + mats, recorder or Recorder(), seed)
    write_text(out / "targets.csv", truth_table(line, hulls).csv())
    return len(hulls)


def write_log(path: Path, line: Line, voyage: Voyage, hulls: Sequence[Hull], recorder: Recorder, seed: int) -> None:
    pyxtf = require("pyxtf", "Writing XTF")
    rng = np.random.default_rng(seed)
    seabed = random_seabed(rng, (1024, 1024), line.range_m / 400, clutter=0.4)
    seabed.hulls = hulls
    # The position is the ship's, and is held until the next fix arrives.
    fixed = np.searchsorted(voyage.time, voyage.time // recorder.fix_interval * recorder.fix_interval - 1e-9)
    x, y = _project(line, recorder.crs).transform(*voyage.ship[fixed].T)
    half = len(voyage.time) // 2 // _BLOCK * _BLOCK

    def packets(first: int) -> bytes:
        pings = slice(first, first + _BLOCK)
        reach = line.range_m * (recorder.range_change if first >= half else 1)
        traces = list(_traces(np.random.default_rng([seed, first]), seabed, voyage, pings, reach, recorder, seed))
        block = []
        for row, number in enumerate(range(*pings.indices(len(x)))):
            ping = _ping_header(pyxtf, line, voyage, number, x[number], y[number])
            ping.NumChansToFollow, ping.data = len(traces), [trace[row] for trace in traces]
            ping.ping_chan_headers = [pyxtf.XTFPingChanHeader() for _ in traces]
            for channel, header in enumerate(ping.ping_chan_headers):
                header.ChannelNumber, header.SlantRange, header.NumSamples = channel, reach, recorder.samples
            ping.NumBytesThisRecord = 256 + sum(64 + samples.nbytes for samples in ping.data)
            block.append(ping.to_bytes())
        return b"".join(block)

    with atomic(path) as partial, partial.open("wb") as file:
        file.write(_file_header(pyxtf, recorder).to_bytes())
        file.writelines(map_in_threads(packets, range(0, len(x), _BLOCK), label="Generating"))


def truth_table(line: Line, hulls: Sequence[Hull]) -> Table:
    rows = []
    for hull in hulls:
        longitude, latitude = _project(line, None).transform(hull.x, hull.y)
        sizes = (hull.length, hull.beam, hull.relief.max(), np.degrees(hull.heading) % 180)
        rows.append([round(latitude, 8), round(longitude, 8), *(round(float(size), 2) for size in sizes)])
    return Table(["latitude", "longitude", "length_m", "width_m", "height_m", "orientation_deg"], rows)


def _project(line: Line, crs: str | None) -> Any:
    plane = f"+proj=tmerc +lat_0={line.latitude} +lon_0={line.longitude} +datum=WGS84"
    return require("pyproj", "Positions").Transformer.from_crs(plane, crs or "EPSG:4326", always_xy=True)


def _traces(
    rng: np.random.Generator, seabed: Seabed, voyage: Voyage, pings: slice, reach: float, recorder: Recorder, seed: int
) -> Iterator[np.ndarray]:
    """Port and then starboard, for each frequency."""
    cell, heading = reach / recorder.samples, voyage.heading[pings, None]
    ground_range, altitude = np.arange(0, reach, cell / 2, dtype=np.float32), voyage.altitude[pings, None]
    slant = (np.arange(recorder.samples) + 0.5) * cell
    gain = beam_pattern(np.random.default_rng(seed), np.arccos((altitude / slant).clip(0, 1))) / (1 + 3 * slant / reach)
    echoes = []
    for side in (-1, 1):
        x = voyage.fish[pings, :1] + side * ground_range * np.cos(heading)
        y = voyage.fish[pings, 1:] - side * ground_range * np.sin(heading)
        power, _ = insonify(
            ground_range, altitude.astype(np.float32), seabed.sample(x, y), lambda r: r / cell - 0.5, len(slant)
        )
        echoes.append(spread_beam(power, 1.0) * gain)
    full_scale = 1.0 if recorder.sample_type == "float32" else np.iinfo(recorder.sample_type).max * 0.999
    for _ in range(1 + recorder.two_frequencies):
        for side, power in zip((-1, 1), echoes):
            amplitude = np.sqrt((power + 0.004) * speckle(rng, power.shape, 1))[:, ::side]
            yield np.ascontiguousarray(((amplitude / 4).clip(0, 1) * full_scale).astype(recorder.sample_type))


def _file_header(pyxtf: Any, recorder: Recorder) -> Any:
    header = pyxtf.XTFFileHeader()
    header.SonarName, header.NoteString = b"generated", b"Generated by mmseg-marine simulate. Not real data."
    header.NavUnits, header.NumberOfSonarChannels = 0 if recorder.crs else 3, 2 + 2 * recorder.two_frequencies
    for channel, info in enumerate(header.ChanInfo[: header.NumberOfSonarChannels]):
        info.TypeOfChannel, info.SubChannelNumber = 1 + channel % 2, channel
        info.Frequency, info.CorrectionFlags, info.UniPolar = _FREQUENCIES_KHZ[channel // 2], 1, 1
        info.BytesPerSample = np.dtype(recorder.sample_type).itemsize
        info.SampleFormat = _SAMPLE_FORMATS[recorder.sample_type]
    return header


def _ping_header(pyxtf: Any, line: Line, voyage: Voyage, number: int, x: float, y: float) -> Any:
    ping, moment = pyxtf.XTFPingHeader(), _START + timedelta(seconds=round(voyage.time[number], 2))
    ping.Year, ping.Month, ping.Day, ping.Hour, ping.Minute, ping.Second = moment.timetuple()[:6]
    ping.HSeconds, ping.PingNumber = moment.microsecond // 10000, number
    ping.SensorXcoordinate = ping.ShipXcoordinate = x
    ping.SensorYcoordinate = ping.ShipYcoordinate = y
    ping.SensorHeading, ping.SensorSpeed = np.degrees(voyage.heading[number]) % 360, line.knots
    ping.SensorPrimaryAltitude, ping.Layback = voyage.altitude[number], line.layback
    return ping
