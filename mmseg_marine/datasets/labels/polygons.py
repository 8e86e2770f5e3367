"""Labels that are drawn as named shapes, and painting them into one mask."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, ParseError, fromstring

import numpy as np

from ...errors import UserError
from ...files import read_text
from .areas import Size, labelme_area

UNDRAWN = "background"
_WITHOUT_AREA = ("line", "linestrip", "point", "points")
_MAX_PIXELS = 178_956_970


class Shape(NamedTuple):
    """`area(geometry, size)` gives the pixels inside it. `name` is a number where the classes have no names."""

    name: str | int
    area: Callable[[Any, Size], np.ndarray]
    geometry: Any


class Drawing(NamedTuple):
    """Shapes on a canvas. Without a `size`, that is the upright image.

    Later shapes cover earlier ones or, where a format has no order and `layered` is False, smaller ones cover larger.
    """

    size: Size | None
    shapes: tuple[Shape, ...]
    layered: bool = True
    undrawn: str | int = UNDRAWN


@contextmanager
def parsing(path: Path | str) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, OSError, EOFError, ParseError) as error:
        detail = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise UserError(f"{path} cannot be read as labels: {detail}. Correct it, or export it again.") from error


def read_json(path: Path) -> Any:
    with parsing(path):
        return json.loads(read_text(path))


def read_xml(path: Path) -> Element:
    with parsing(path):
        text = read_text(path)
        if "<!ENTITY" in text:  # They can expand to any size, and no labelling tool writes them.
            raise ValueError("it defines XML entities")
        return fromstring(text.lstrip())


def stated_size(width: Any, height: Any) -> Size | None:
    return (int(float(width)), int(float(height))) if width and height else None


def identifier(given: Any) -> str:
    """The same for 1, 1.0 and "1"."""
    return str(given).strip().removesuffix(".0")


def class_name(given: Any) -> str:
    if given is None or not str(given).strip():
        raise ValueError("a shape has no class name")
    return str(given).strip()


def read_labelme(path: Path) -> Drawing:
    content = read_json(path)
    with parsing(path):
        shapes = tuple(
            Shape(class_name(shape["label"]), labelme_area, shape)
            for shape in content["shapes"]
            if shape.get("shape_type") not in _WITHOUT_AREA
        )
        return Drawing(stated_size(content.get("imageWidth"), content.get("imageHeight")), shapes)


def rasterise(drawing: Drawing, image_size: Size, source: str) -> tuple[np.ndarray, list[str | int]]:
    """An array of positions in the list of names that is returned with it."""
    names = list(dict.fromkeys([drawing.undrawn, *(shape.name for shape in drawing.shapes)]))
    width, height = size = drawing.size or image_size
    with parsing(source):
        if min(size) <= 0 or width * height > _MAX_PIXELS:
            raise ValueError(f"it gives the size {width}×{height}")
        if len(names) > 255:
            raise ValueError("it has over 254 classes")
        codes = np.zeros((height, width), np.uint8)
        if not drawing.layered:
            smallest = np.full(codes.shape, codes.size, np.int32)
        for shape in drawing.shapes:
            inside = shape.area(shape.geometry, size)
            if not drawing.layered:
                pixels = np.count_nonzero(inside)
                inside = inside & (smallest >= pixels)
                smallest[inside] = pixels
            codes[inside] = names.index(shape.name)
    return codes, names
