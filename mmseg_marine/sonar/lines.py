"""What a survey keeps of each input that it searched, so that it can resume and take more files.

`lines/<stem>.zip` holds line.json and JPEG pictures. It is written last, so it stands for a finished line.
"""

from __future__ import annotations

import json
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields, replace
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import UserError
from ..imaging.listing import fold, natural_order
from ..outputs import Outputs
from .contact_files import without_picture
from .coverage import Cover
from .geojson import shapely
from .results import Contact, Gap, WaterColumnEcho

FORMAT = 1
_FOLDER, _FACTS = "lines/", "line.json"


@dataclass
class Line:
    stem: str  # Of its files in the survey's folder.
    name: str
    source: str  # The input's absolute path.
    contents: str  # A digest of the input.
    settings: dict[str, Any]  # The model's digest, and the options that the search depends on.
    is_log: bool
    is_mapped: bool  # Whether it has GeoTIFFs.
    files: list[str]  # Its GeoTIFFs and its waterfall.
    pixel_m: float | None  # Of the picture that was searched.
    cell_m: float | None  # Of a log's echoes.
    reach_m: float
    has_tiles: bool
    notes: list[str]
    damage: list[str]
    plan: np.ndarray | None
    cover: Cover
    sightings: list[Contact]  # Of any confidence.
    water_column: list[WaterColumnEcho]
    is_to_scale: bool = False  # Along the track. A log with positions always is.

    def named(self, name: str) -> Line:
        """With contacts and gaps that cite it by this name."""
        gaps = [(gap._replace(file=name), area) for gap, area in self.cover.gaps]
        sightings = [replace(contact, file=name) for contact in self.sightings]
        echoes = [echo._replace(file=name) for echo in self.water_column]
        return replace(self, name=name, cover=self.cover._replace(gaps=gaps), sightings=sightings, water_column=echoes)


def distinctly_named(lines: Iterable[Line]) -> list[Line]:
    """In order, and each under a name that tells its file from the others."""
    by_name = defaultdict(list)
    for line in lines:
        by_name[fold(line.name)].append(line)
    named = []
    for namesakes in by_name.values():
        names = _tell_apart([line.source for line in namesakes]) if len(namesakes) > 1 else [namesakes[0].name]
        named += [line.named(name) for line, name in zip(namesakes, names, strict=True)]
    return sorted(named, key=lambda line: natural_order(line.name))


def _tell_apart(sources: Sequence[str]) -> list[str]:
    """Each path from the folder that they share."""
    paths = [Path(source.encode(errors="replace").decode()) for source in sources]
    levels = zip(*(path.parent.parts for path in paths))
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return [Path(*path.parts[shared:]).as_posix() for path in paths]


def record_name(stem: str) -> str:
    return f"{_FOLDER}{stem}.zip"


def write_line(outputs: Outputs, line: Line, waterfall: Sequence[bytes]) -> None:
    facts = {field.name: getattr(line, field.name) for field in fields(line) if field.name not in ("stem", "cover")}
    facts.update(
        format=FORMAT,
        searched=line.cover.searched.wkt,
        gaps=[dict(gap._asdict(), area=area.wkt) for gap, area in line.cover.gaps],
        sightings=[without_picture(asdict(contact)) for contact in line.sightings],
        water_column=[without_picture(echo._asdict()) for echo in line.water_column],
    )
    with outputs.writing(record_name(line.stem)) as partial, zipfile.ZipFile(partial, "w") as archive:
        archive.writestr(_FACTS, json.dumps(facts, default=lambda value: value.tolist()))
        for number, contact in enumerate(line.sightings):
            archive.writestr(f"sightings/{number}.jpg", contact.picture)
        for number, echo in enumerate(line.water_column):
            archive.writestr(f"water_column/{number}.jpg", echo.picture)
        for number, picture in enumerate(waterfall):
            archive.writestr(f"waterfall/{number}.jpg", picture)


def read_lines(outputs: Outputs) -> tuple[list[Line], list[str]]:
    """The finished lines, and the names of the records that are damaged."""
    lines, damaged = [], []
    for name in outputs.names:
        if not (name.startswith(_FOLDER) and (outputs.root / name).exists()):
            continue
        if outputs.is_intact(name):
            lines.append(_read_line(outputs, name))
        else:
            damaged.append(name)
    return lines, damaged


def read_waterfall(outputs: Outputs, line: Line) -> list[bytes]:
    with zipfile.ZipFile(outputs.root / record_name(line.stem)) as archive:
        return [archive.read(name) for name in archive.namelist() if name.startswith("waterfall/")]


def _read_line(outputs: Outputs, name: str) -> Line:
    with zipfile.ZipFile(outputs.root / name) as archive:
        facts = json.loads(archive.read(_FACTS))
        if facts.pop("format") != FORMAT:
            raise UserError(f"{outputs.root} was written by a newer mmseg-marine. Upgrade, or choose another --out.")
        sightings = [
            Contact(**_with_arrays(contact, "outline", "outline_px"), picture=archive.read(f"sightings/{number}.jpg"))
            for number, contact in enumerate(facts.pop("sightings"))
        ]
        facts["water_column"] = [
            WaterColumnEcho(**echo, picture=archive.read(f"water_column/{number}.jpg"))
            for number, echo in enumerate(facts["water_column"])
        ]
    areas = [shapely.from_wkt(gap.pop("area")) for gap in facts["gaps"]]
    gaps = [Gap(**gap) for gap in facts.pop("gaps")]
    cover = Cover(shapely.from_wkt(facts.pop("searched")), list(zip(gaps, areas, strict=True)))
    stem = name.removeprefix(_FOLDER).removesuffix(".zip")
    return Line(stem=stem, cover=cover, sightings=sightings, **_with_arrays(facts, "plan"))


def _with_arrays(values: dict[str, Any], *names: str) -> dict[str, Any]:
    return {**values, **{name: np.array(values[name]) for name in names if values[name] is not None}}
