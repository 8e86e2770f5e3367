"""Label values that mean the same, such as one grey level in an L file and in a palette file."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import Union

from ...errors import abridge
from ..classes import IGNORED
from .census import Census
from .encoding import LabelError, UnknownLabels
from .legend import Legend
from .raw import TRANSPARENT, Value

Key = Union[int, str]  # A grey level or palette index, a colour, or a shape's name.
Groups = dict[Key, list[Value]]

VOC_VOID = "#e0e0c0"
SMOOTHED = "saved as JPEG or with smoothed edges, which makes values that are no class"
EXPORT_AGAIN = "Export them again as PNG, without anti-aliasing, and resize them only by nearest neighbour."


def by_appearance(census: Census) -> Groups:
    groups: Groups = defaultdict(list)
    for value in census.pixels:
        groups[value.shown].append(value)
    return dict(groups)


def group_mask_values(census: Census, legend: Legend | None) -> Groups:
    groups = by_appearance(census)
    if TRANSPARENT in groups:
        if set(groups) == {TRANSPARENT, 0}:  # Black paint on a clear layer.
            groups[255] = groups.pop(0)
        groups.setdefault(0, []).extend(groups.pop(TRANSPARENT))
    by_index: Groups = defaultdict(list)
    for key, values in groups.items():
        for value in values:
            by_index[key if value.palette_index is None else value.palette_index].append(value)
    in_palette = {value.palette_index: value.shown for value in census.pixels if value.palette_index is not None}
    # An optimiser gives each file its own palette order. Then only the colours mean anything.
    one_palette = all(in_palette.get(value.palette_index, value.shown) == value.shown for value in census.pixels)  # type: ignore[arg-type]
    if not in_palette or not one_palette or not all(isinstance(key, int) for key in by_index):
        return groups
    if legend and legend.has_values and set(groups) - {VOC_VOID} <= set(legend.entries.values()):
        return groups
    colours_repeat = len(set(in_palette.values())) < len(in_palette)
    all_grey = all(isinstance(key, int) for key in groups) and in_palette.get(IGNORED, 255) == 255
    scattered = max(set(in_palette) - {IGNORED}, default=0) > 2 * len(in_palette) + 20
    return groups if (all_grey or scattered) and not colours_repeat else dict(by_index)


def class_names(legend: Legend) -> list[str]:
    names = list(legend.entries)
    # LabelMe's list starts with `__ignore__`, which takes no index.
    return names[1:] if names[0] == "__ignore__" else names


def table_of(groups: Groups, mapping: Mapping) -> dict[Value, int]:
    return {value: mapping[key] for key, values in groups.items() for value in values}


def refuse_unknown(census: Census, groups: Groups, known: Mapping, expectation: str) -> None:
    unknown = [key for key in groups if key not in known]
    if not unknown:
        return
    values = [value for key in unknown for value in groups[key]]
    if len(unknown) > 4 and not census.fills_areas(values, width=5):
        raise LabelError(f"These masks were {SMOOTHED}. {EXPORT_AGAIN}", "smoothed labels", census.files(values))
    raise UnknownLabels(
        f"Unknown label {abridge(sorted(unknown, key=str), 8)}: {expectation}. Correct these files, "
        f"leave the value out with `--ignore {unknown[0]}`, or list every class with `--classes NAME=VALUE,...`.",
        census.files(values),
        unknown,
    )
