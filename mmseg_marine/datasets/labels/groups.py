"""Label values that mean the same, such as one grey level in an L file and in a palette file."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from ...errors import abridge
from ...imaging.classes import IGNORED
from .census import Census
from .encoding import LabelError, UnknownLabels
from .legend import Legend
from .raw import TRANSPARENT, Value

Key = int | str  # A grey level or palette index, a colour, or a shape's name.
Groups = dict[Key, list[Value]]

PAPER = "the ASSA-ResNet paper's colours"
COLOUR_SCHEMES = {
    PAPER: ("#00ff00", "#0000ff", "#ff0000"),
    "LaRS's colours": ("#f7c325", "#29a7e0", "#5a4ba4"),
}
VOC_VOID = "#e0e0c0"
_ROUNDING, _DARK = 2, 64
SMOOTHED = "saved as JPEG or with smoothed edges, which makes values that are no class"
EXPORT_AGAIN = "Export them again as PNG, without anti-aliasing, and resize them only by nearest neighbour."


def by_appearance(census: Census) -> Groups:
    groups: Groups = defaultdict(list)
    for value in census.pixels:
        groups[value.shown].append(value)
    return dict(groups)


def group_mask_values(census: Census, legend: Legend | None) -> Groups:
    groups = by_appearance(census)
    if set(groups) == {TRANSPARENT, 0}:  # Black paint on a clear layer.
        groups[255] = groups.pop(0)
    # Clear is black, unless one file has both.
    if TRANSPARENT in groups and set(census.holders(groups[TRANSPARENT])).isdisjoint(census.holders(groups.get(0, []))):
        groups.setdefault(0, []).extend(groups.pop(TRANSPARENT))
    _join_rounded_colours(census, groups, legend)
    by_index: Groups = defaultdict(list)
    for key, values in groups.items():
        for value in values:
            by_index[key if value.palette_index is None else value.palette_index].append(value)
    all_indices = all(isinstance(key, int) for key in by_index)
    return dict(by_index) if all_indices and _indices_are_classes(census, set(groups), legend) else groups


def _join_rounded_colours(census: Census, groups: Groups, legend: Legend | None) -> None:
    """An editor that makes a palette for each file can round one colour differently from file to file."""
    listed = set(legend.entries.values()) if legend else set()
    known = listed.union(*COLOUR_SCHEMES.values())
    palette = [key for key, values in groups.items() if any(value.palette_index is not None for value in values)]
    colours = [key for key in palette if isinstance(key, str) and key.startswith("#")]
    kept: list[str] = []
    for colour in sorted(colours, key=lambda key: (key not in known, -census.share(groups[key]))):
        twin = next((other for other in kept if _look_alike(colour, other)), None)
        if twin is None or colour in listed or set(census.holders(groups[colour])) & set(census.holders(groups[twin])):
            kept.append(colour)
        else:
            groups[twin] += groups.pop(colour)


def _look_alike(first: str, second: str) -> bool:
    """Dark colours do not count, since they may be class numbers in one channel."""
    channels = list(zip(bytes.fromhex(first[1:]), bytes.fromhex(second[1:])))
    return all(abs(a - b) <= _ROUNDING for a, b in channels) and max(map(max, channels)) >= _DARK


def _indices_are_classes(census: Census, colours: set[Key], legend: Legend | None) -> bool:
    """A labelling tool's palette indices are the classes. Those of an image editor or optimiser mean nothing."""
    entries = {(value.palette_index, value.shown) for value in census.pixels if value.palette_index is not None}
    palette = dict(sorted(entries, key=lambda entry: entry[0]))
    if not palette or len(palette) < len(entries):
        return False
    if len(set(palette.values())) < len(palette):
        return True
    return not (
        (legend and legend.has_values and colours - {VOC_VOID} <= set(legend.entries.values()))
        or (all(isinstance(colour, int) for colour in colours) and palette.get(IGNORED, 255) == 255)
        or max(palette.keys() - {IGNORED}, default=0) > 2 * len(palette) + 20
        or (len(colours) == 2 and 0 in colours)
        # Red, green and blue in that order is anyone's first palette, and not the paper's colours shuffled.
        or (
            any(colours == set(scheme) for scheme in COLOUR_SCHEMES.values())
            and list(palette.values()) != ["#ff0000", "#00ff00", "#0000ff"]
        )
        or (list(palette.items()) == list(enumerate(COLOUR_SCHEMES[PAPER][:2])))
    )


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
        raise LabelError(f"These masks were {SMOOTHED}.", EXPORT_AGAIN, "smoothed labels", census.files(values))
    raise UnknownLabels(
        f"Unknown label {abridge(sorted(unknown, key=str), 8)}: {expectation}.",
        f"Correct these files, leave the value out with `--ignore {unknown[0]}`, "
        "or list every class with `--classes NAME=VALUE,...`.",
        census.files(values),
        unknown,
    )
