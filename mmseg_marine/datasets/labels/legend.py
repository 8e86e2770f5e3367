"""Class names, and perhaps their values, from the label map that a labelling tool wrote or from the user."""

from __future__ import annotations

import csv
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...errors import UserError
from ...files import read_lines
from ..layouts.pairing import Entry
from .raw import parse_value, shown_as

_LEGEND_FILES = (
    "labelmap.txt",
    "label_map.txt",
    "label_colors.txt",
    "class_dict.csv",
    "_classes.csv",
    "class_names.txt",
    "classes.txt",
    "labels.txt",
)

_RGB = r"(?P<r>\d+)[,\s]+(?P<g>\d+)[,\s]+(?P<b>\d+)"
_LINE_FORMS = [
    re.compile(form)
    for form in (
        rf"(?P<name>[^:]+?)\s*:\s*{_RGB}\s*(:.*)?",  # CVAT and VOC: water:0,0,255::
        rf"\d+\s*,\s*(?P<name>[^,]+?)\s*,\s*{_RGB}",  # 1,water,0,0,255
        rf"{_RGB}\s+(?P<name>.+)",  # CamVid: 0 0 255 water
        rf"(?P<name>.+?)[,\s]+{_RGB}",  # water,0,0,255
        r"(?P<value>\d+)\s*[,:\s]\s*(?P<name>.+)",  # Roboflow: 1, water
        r"(?P<name>[^:,]+?)\s*[,:=]\s*(?P<value>\d+|#[0-9a-fA-F]{6})",  # water=1
        r"(?P<name>[^:,]+?)\s*:*",
    )
]


class Legend(NamedTuple):
    """Names in order, each with its value in the masks, or None where only the order is given."""

    source: str
    entries: dict[str, int | str | None]

    @property
    def has_values(self) -> bool:
        return all(value is not None for value in self.entries.values())


def legend_from_option(classes: Sequence[str]) -> Legend:
    parts = [entry.partition("=") for entry in classes]
    legend = Legend("the class list", {name.strip(): parse_value(value) if value else None for name, _, value in parts})
    if len(legend.entries) < len(classes) or "" in legend.entries or len({bool(value) for _, _, value in parts}) > 1:
        raise UserError(f"Cannot use the classes {','.join(classes)}. Name each once, and give a value to all or none.")
    return legend


def find_legend(root: Path, entries: Sequence[Entry]) -> Legend | None:
    files = [root / entry.name for entry in entries if entry.file_name.lower() in _LEGEND_FILES]
    for file_name in _LEGEND_FILES:
        legends = [read_legend(path) for path in files if path.name.lower() == file_name]
        for other in legends[1:]:
            if other.entries != legends[0].entries:
                raise UserError(f"{legends[0].source} and {other.source} list different classes. Make them the same.")
        if legends:
            return legends[0]
    return None


def read_legend(path: Path) -> Legend:
    lines = read_lines(path)
    if path.suffix.lower() == ".csv":
        rows = [[cell.strip() for cell in row] for row in csv.reader(line.replace(";", ",") for line in lines)]
        # Rows without a number are headings.
        lines = [
            ",".join(filter(None, row)) for row in rows if any(cell.isdecimal() or cell.startswith("#") for cell in row)
        ]
    if all(re.fullmatch(r"[^\d:,=]+\s\d+", line) for line in lines):  # water 1
        lines = ["=".join(line.rsplit(maxsplit=1)) for line in lines]
    entries: dict[str, int | str | None] = {}
    for line in lines:
        fields = next((match.groupdict() for form in _LINE_FORMS if (match := form.fullmatch(line))), None)
        if fields is None or fields["name"] in entries:
            raise UserError(f"{path}: cannot read the line {line!r}. Write each class once, as `name` or `name:R,G,B`.")
        if "r" in fields:
            entries[fields["name"]] = shown_as(*(int(fields[channel]) for channel in "rgb"))
        else:
            entries[fields["name"]] = parse_value(fields["value"]) if "value" in fields else None
    if not entries:
        raise UserError(f"{path} lists no classes. Write one per line, or remove the file.")
    if all(isinstance(value, int) for value in entries.values()):
        entries = dict(sorted(entries.items(), key=lambda entry: int(entry[1] or 0)))
    return Legend(str(path), entries)
