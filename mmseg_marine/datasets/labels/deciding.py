"""Deciding, once for a whole dataset, which class each label value stands for."""

from __future__ import annotations

from collections.abc import Sequence

from ...errors import abridge
from ..classes import IGNORED, NOT_WATER, SURFACE, find_class, meaning
from .census import Census
from .encoding import Encoding, LabelError
from .groups import (
    Groups,
    Key,
    by_appearance,
    class_names,
    group_mask_values,
    refuse_unknown,
    table_of,
)
from .legend import Legend
from .mask_rules import mask_encoding
from .polygons import UNDRAWN
from .raw import parse_value


def decide_encoding(
    census: Census, legends: Sequence[Legend], ignore: Sequence[Key] = (), drawn_classes: Sequence[str] | None = None
) -> Encoding:
    """`legends` come most binding first: the user's or the config's classes, then the folder's label map."""
    legend = next((one for one in legends if one.has_values), legends[-1] if legends else None)
    ignored = {parse_value(value) for value in ignore}
    groups = group_mask_values(census, legend) if drawn_classes is None else by_appearance(census)
    set_aside = [value for key in ignored & set(groups) for value in groups.pop(key)]
    if drawn_classes is not None:
        encoding = _shapes(census, groups, legend, [name for name in drawn_classes if name not in ignored])
    else:
        encoding = mask_encoding(census, groups, legend)
    encoding.table.update(dict.fromkeys(set_aside, IGNORED))
    if set_aside:
        encoding.description += f"; {abridge(sorted(map(str, ignored)))} ignored"
    _drop_ignored_classes(encoding, ignored)
    if legends:
        _adopt_names(encoding, legends[0])
    if len(encoding.classes) > NOT_WATER:
        raise LabelError(f"The labels have {len(encoding.classes)} classes, and the limit is 254.", "too many classes")
    return encoding


def _shapes(census: Census, groups: Groups, legend: Legend | None, declared: Sequence[str]) -> Encoding:
    if legend:
        classes = class_names(legend)
    else:
        classes = list(dict.fromkeys([*declared, *sorted(map(str, groups))]))
        classes = [name for name in classes if meaning(name) not in ("ignore", UNDRAWN) or _is_own_class(name)]
        if {meaning(name) for name in classes} <= set(SURFACE):
            classes.sort(key=lambda name: SURFACE.index(meaning(name)))
    if not classes or meaning(classes[0]) != UNDRAWN:
        classes.insert(0, UNDRAWN)
    found = {key: IGNORED if meaning(str(key)) == "ignore" else find_class(str(key), classes) for key in groups}
    mapping: dict[Key, int] = {**{key: index for key, index in found.items() if index is not None}, UNDRAWN: 0}
    refuse_unknown(census, groups, mapping, f"the classes are {abridge(classes, 8)}")
    return Encoding(f"named shapes; pixels outside them are {classes[0]}", classes, table_of(groups, mapping))


def _is_own_class(name: str) -> bool:
    return meaning(name) == UNDRAWN and name.strip("_").casefold() != UNDRAWN


def _adopt_names(encoding: Encoding, legend: Legend) -> None:
    """Put the classes that the folder names into the order that the user or the config asks for."""
    wanted = [name for name in legend.entries if meaning(name) != "ignore"]
    if [name for name in encoding.classes if name in wanted] == encoding.classes and legend.has_values:
        return
    moves = {IGNORED: IGNORED}
    for index in set(encoding.table.values()) - {IGNORED}:
        name = encoding.classes[index]
        place = find_class(name, wanted)
        if place is None and name != UNDRAWN:
            raise LabelError(
                f"The labels have the class {name!r}, which is not among {abridge(wanted, 8)}. "
                "Add it to the classes, or let `mmseg-marine train` take them from the folder.",
                "unknown label",
            )
        moves[index] = place if place is not None else 0
    encoding.classes = wanted
    encoding.table = {value: moves[index] for value, index in encoding.table.items()}


def _drop_ignored_classes(encoding: Encoding, ignored: set[Key]) -> None:
    kept = [i for i, name in enumerate(encoding.classes) if meaning(name) != "ignore" and name not in ignored]
    encoding.table = {value: kept.index(i) if i in kept else IGNORED for value, i in encoding.table.items()}
    encoding.classes = [encoding.classes[i] for i in kept]
