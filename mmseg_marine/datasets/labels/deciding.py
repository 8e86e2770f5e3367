"""Deciding, once for a whole dataset, which class each label value stands for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Union

from ...errors import abridge
from ..classes import IGNORED, NOT_WATER, SURFACE, find_class, meaning
from .census import Census
from .encoding import Encoding, LabelError, UnknownLabels
from .legend import Legend
from .polygons import UNDRAWN
from .raw import TRANSPARENT, Value, parse_value

Key = Union[int, str]  # A grey level or palette index, a colour, or a shape's name.
Groups = dict[Key, list[Value]]

_COLOUR_SCHEMES = {
    "the ASSA-ResNet paper's colours": ("#00ff00", "#0000ff", "#ff0000"),
    "LaRS's colours": ("#f7c325", "#29a7e0", "#5a4ba4"),
}
_VOC_COLOURS: tuple[Key, ...] = (0, "#800000", "#008000", "#808000", "#000080", "#800080", "#008080")
_VOC_VOID = "#e0e0c0"
_MOST_IGNORED = 0.15
_SMOOTHED = "saved as JPEG or with smoothed edges, which makes values that are no class"
_EXPORT_AGAIN = "Export them again as PNG, without anti-aliasing, and resize them only by nearest neighbour."


def decide_encoding(
    census: Census, legends: Sequence[Legend], ignore: Sequence[Key] = (), drawn_classes: Sequence[str] | None = None
) -> Encoding:
    """`legends` come most binding first: the user's or the config's classes, then the folder's label map."""
    legend = next((one for one in legends if one.has_values), legends[-1] if legends else None)
    ignored = {parse_value(value) for value in ignore}
    groups = _group(census, legend) if drawn_classes is None else _by_appearance(census)
    set_aside = [value for key in ignored & set(groups) for value in groups.pop(key)]
    if drawn_classes is not None:
        encoding = _shapes(census, groups, legend, [name for name in drawn_classes if name not in ignored])
    else:
        encoding = _masks(census, groups, legend)
    encoding.table.update(dict.fromkeys(set_aside, IGNORED))
    if set_aside:
        encoding.description += f"; {abridge(sorted(map(str, ignored)))} ignored"
    _drop_ignored_classes(encoding, ignored)
    if legends:
        _adopt_names(encoding, legends[0])
    if len(encoding.classes) > NOT_WATER:
        raise LabelError(f"The labels have {len(encoding.classes)} classes, and the limit is 254.", "too many classes")
    return encoding


def _by_appearance(census: Census) -> Groups:
    groups: Groups = defaultdict(list)
    for value in census.pixels:
        groups[value.shown].append(value)
    return dict(groups)


def _group(census: Census, legend: Legend | None) -> Groups:
    groups = _by_appearance(census)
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
    if legend and legend.has_values and set(groups) - {_VOC_VOID} <= set(legend.entries.values()):
        return groups
    colours_repeat = len(set(in_palette.values())) < len(in_palette)
    all_grey = all(isinstance(key, int) for key in groups) and in_palette.get(IGNORED, 255) == 255
    scattered = max(set(in_palette) - {IGNORED}, default=0) > 2 * len(in_palette) + 20
    return groups if (all_grey or scattered) and not colours_repeat else dict(by_index)


def _masks(census: Census, groups: Groups, legend: Legend | None) -> Encoding:
    names = _names(legend) if legend else None
    levels = sorted(key for key in groups if isinstance(key, int))
    is_grey = len(levels) == len(groups)
    if is_grey and len(groups) == len(_by_appearance(census)) and census.is_blurred_binary():
        two = _numbered("black and white with smoothed edges, split at 128", groups, {v: v // 128 for v in levels})
        if legend and legend.has_values and set(legend.entries.values()) == {0, 255}:
            two.classes, two.named = sorted(legend.entries, key=lambda name: legend.entries[name] == 255), True
        return two if two.named else _with_names(two, names)
    if census.lossy:
        raise LabelError(f"These masks were {_SMOOTHED}. {_EXPORT_AGAIN}", "smoothed labels", census.lossy)
    if legend and legend.has_values:
        listed = {value: index for index, value in enumerate(legend.entries.values()) if value is not None}
        in_colours = any(isinstance(value, str) for value in listed)
        # A label map in colours, or one of indices beside 0/255 masks, still gives the names in order.
        if not is_grey or set(groups) <= set(listed) or not (in_colours or set(listed) == {0, 1}):
            known = {_VOC_VOID: IGNORED, IGNORED: IGNORED, **listed} if len(listed.keys() & groups) > 1 else listed
            _refuse_unknown(census, groups, known, f"{legend.source} lists {abridge(list(listed), 8)}")
            return Encoding(f"values as in {legend.source}", list(legend.entries), _table(groups, known))
    return _with_names(_greys(census, groups, levels, names) if is_grey else _colours(census, groups), names)


def _greys(census: Census, groups: Groups, levels: list[int], names: list[str] | None) -> Encoding:
    if set(levels) <= {0, 255}:
        return _numbered("0 and 255 as two classes", groups, {0: 0, 255: 1})
    below = [level for level in levels if level != 255]
    if min(level for level in below if level) >= max(len(names or ()), 16):
        _refuse_seams(census, groups)
        if names and 255 in levels and len(below) == len(names):
            raise LabelError(_ambiguous_255(levels))
        ranks = {level: rank for rank, level in enumerate(levels)}
        return _numbered(f"grey levels {abridge(levels, 8)} as classes in that order", groups, ranks)

    mapping: dict[Key, int] = {255: IGNORED}
    description = "class indices"
    if below == [0, 1, 2, 4] and len(names or SURFACE) == 3 and not census.fills_areas(groups[4], width=7):
        mapping[below.pop()] = IGNORED
        description += "; 4 only lines the edges and is ignored, as in MaSTr1325"
    count = len(names) if names else next(n for n in range(1, 257) if n not in below and n > below[0])
    mapping.update({index: index for index in range(count)})
    _refuse_unknown(census, groups, mapping, f"the classes are 0 to {count - 1}")
    if 255 in levels:
        if count == 2 and 1 in groups and not set(census.holders(groups[1])) & set(census.holders(groups[255])):
            raise LabelError(
                "Some masks hold 0 and 1, and others 0 and 255. Save them all one way or, if 255 marks pixels "
                "to leave out, pass `--ignore 255`.",
                files=census.files(min(groups[1], groups[255], key=lambda values: len(census.holders(values)))),
            )
        last_class_missing = count - 1 not in below
        if (last_class_missing or not names) and census.share(groups[255]) > _MOST_IGNORED:
            raise LabelError(_ambiguous_255(levels))
        description += "; 255 ignored (`--classes` can make it a class)"
    return _numbered(description, groups, mapping)


def _ambiguous_255(levels: list[int]) -> str:
    example = ",".join(f"NAME={level}" for level in levels)
    return (
        f"The masks hold {abridge(levels, 8)}, where 255 could be a class or pixels to leave out. "
        f"Pass `--ignore 255` to leave them out, or `--classes {example}` to make it a class."
    )


def _colours(census: Census, groups: Groups) -> Encoding:
    colours = set(groups)
    for description, scheme in _COLOUR_SCHEMES.items():
        # With black and only some of the colours, black may well be the background class.
        if colours <= set(scheme[: len(colours)]) or set(scheme) <= colours <= {*scheme, 0, 255}:
            mapping: dict[Key, int] = {0: IGNORED, 255: IGNORED, **{colour: i for i, colour in enumerate(scheme)}}
            if (
                not colours - set(scheme)
                or census.share(v for k in colours - set(scheme) for v in groups[k]) < _MOST_IGNORED
            ):
                classes = list(SURFACE[: max(len(colours & set(scheme)), 2)])
                return Encoding(f"{description}; black and white ignored", classes, _table(groups, mapping))
    if colours <= {*_VOC_COLOURS, _VOC_VOID}:
        in_order = {colour: i for i, colour in enumerate(_VOC_COLOURS) if colour in colours}
        return _numbered("Pascal VOC's colours", groups, {_VOC_VOID: IGNORED, **in_order})
    _refuse_seams(census, groups)
    codes = {key: key if isinstance(key, str) else "#" + f"{key:02x}" * 3 for key in groups}
    order = sorted(groups, key=codes.__getitem__)
    table = _table(groups, {key: rank for rank, key in enumerate(order)})
    return Encoding("one class per colour", [codes[key] for key in order], table)


def _shapes(census: Census, groups: Groups, legend: Legend | None, declared: Sequence[str]) -> Encoding:
    if legend:
        classes = _names(legend)
    else:
        classes = list(dict.fromkeys([*declared, *sorted(map(str, groups))]))
        classes = [name for name in classes if meaning(name) not in ("ignore", UNDRAWN) or _is_own_class(name)]
        if {meaning(name) for name in classes} <= set(SURFACE):
            classes.sort(key=lambda name: SURFACE.index(meaning(name)))
    if not classes or meaning(classes[0]) != UNDRAWN:
        classes.insert(0, UNDRAWN)
    found = {key: IGNORED if meaning(str(key)) == "ignore" else find_class(str(key), classes) for key in groups}
    mapping: dict[Key, int] = {**{key: index for key, index in found.items() if index is not None}, UNDRAWN: 0}
    _refuse_unknown(census, groups, mapping, f"the classes are {abridge(classes, 8)}")
    return Encoding(f"named shapes; pixels outside them are {classes[0]}", classes, _table(groups, mapping))


def _is_own_class(name: str) -> bool:
    return meaning(name) == UNDRAWN and name.strip("_").casefold() != UNDRAWN


def _names(legend: Legend) -> list[str]:
    names = list(legend.entries)
    # LabelMe's list starts with `__ignore__`, which takes no index.
    return names[1:] if names[0] == "__ignore__" else names


def _table(groups: Groups, mapping: Mapping) -> dict[Value, int]:
    return {value: mapping[key] for key, values in groups.items() for value in values}


def _numbered(description: str, groups: Groups, mapping: Mapping) -> Encoding:
    count = max(*(index + 1 for index in mapping.values() if index != IGNORED), 2)
    return Encoding(description, [f"class_{index}" for index in range(count)], _table(groups, mapping), named=False)


def _with_names(encoding: Encoding, names: list[str] | None) -> Encoding:
    if names is None or (encoding.named and not encoding.classes[0].startswith("#")):
        return encoding
    if encoding.named:
        example = ",".join(f"NAME={colour}" for colour in encoding.classes[:6])
        raise LabelError(
            f"Nothing says which colour is which class. Pass `--classes '{example}'`, or add a labelmap.txt."
        )
    if len(encoding.classes) > len(names):
        raise LabelError(
            f"The masks have {len(encoding.classes)} classes ({encoding.description}), but only these are named: "
            f"{abridge(names, 8)}. Name them all with `--classes`, or leave some out with `--ignore`.",
            "unknown label",
        )
    return Encoding(encoding.description, names, encoding.table)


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


def _refuse_unknown(census: Census, groups: Groups, known: Mapping, expectation: str) -> None:
    unknown = [key for key in groups if key not in known]
    if not unknown:
        return
    values = [value for key in unknown for value in groups[key]]
    if len(unknown) > 4 and not census.fills_areas(values, width=5):
        raise LabelError(f"These masks were {_SMOOTHED}. {_EXPORT_AGAIN}", "smoothed labels", census.files(values))
    raise UnknownLabels(
        f"Unknown label {abridge(sorted(unknown, key=str), 8)}: {expectation}. Correct these files, "
        f"leave the value out with `--ignore {unknown[0]}`, or list every class with `--classes NAME=VALUE,...`.",
        census.files(values),
        unknown,
    )


def _refuse_seams(census: Census, groups: Groups) -> None:
    rarest = sorted(groups.values(), key=census.share)[:-2]
    seams = [value for values in rarest[:8] if not census.fills_areas(values) for value in values]
    if seams:
        raise LabelError(
            f"Values such as {seams[0].shown} only line the edges, so these masks were probably {_SMOOTHED}. "
            f"{_EXPORT_AGAIN} If they are thin classes, list them all with `--classes NAME=VALUE,...`.",
            "smoothed labels",
            census.files(seams),
        )
