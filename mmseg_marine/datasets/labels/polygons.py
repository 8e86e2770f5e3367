"""Labels drawn as shapes: LabelMe's, and COCO's polygons and run-length masks."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from ...errors import UserError, require
from ...files import read_text

UNDRAWN = "background"
_WITHOUT_AREA = ("line", "linestrip", "point", "points")
_MAX_PIXELS = 178_956_970


class Drawing(NamedTuple):
    """Named shapes on a canvas. Later shapes cover earlier ones."""

    width: int
    height: int
    shapes: list[tuple[str, str, Any]]  # The class name, the kind of shape and its coordinates.


@contextmanager
def parsing(path: Path | str) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError, OSError) as error:
        detail = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise UserError(f"{path} cannot be read as labels: {detail}. Correct it, or export it again.") from error


def read_json(path: Path) -> Any:
    with parsing(path):
        return json.loads(read_text(path))


def read_labelme(path: Path) -> Drawing:
    content = read_json(path)
    with parsing(path):
        shapes = [
            (shape["label"].strip(), shape.get("shape_type") or "polygon", shape["points"])
            for shape in content["shapes"]
            if shape.get("shape_type") not in _WITHOUT_AREA
        ]
        return Drawing(int(content["imageWidth"]), int(content["imageHeight"]), shapes)


def rasterise(drawing: Drawing, source: str) -> tuple[np.ndarray, list[str]]:
    """An array of positions in the list of names that is returned with it."""
    names = list(dict.fromkeys([UNDRAWN, *(name for name, _, _ in drawing.shapes)]))
    with parsing(source):
        if not 0 < drawing.width * drawing.height <= _MAX_PIXELS:
            raise ValueError(f"it gives the size {drawing.width}×{drawing.height}")
        codes = np.zeros((drawing.height, drawing.width), np.uint8)
        for name, kind, geometry in drawing.shapes:
            inside = _coco_area(geometry, drawing) if kind == "coco" else _labelme_area(kind, geometry, drawing)
            codes[inside] = names.index(name)
    return codes, names


def _labelme_area(kind: str, geometry: Any, drawing: Drawing) -> np.ndarray:
    canvas = Image.new("1", (drawing.width, drawing.height))
    pen = ImageDraw.Draw(canvas)
    points = [(float(x), float(y)) for x, y in geometry]
    if kind == "polygon":
        pen.polygon(points, fill=1, outline=1)
    elif kind == "rectangle":
        xs, ys = zip(*points)
        pen.rectangle((min(xs), min(ys), max(xs), max(ys)), fill=1)
    elif kind == "circle":
        (x, y), radius = points[0], math.dist(points[0], points[1])
        pen.ellipse((x - radius, y - radius, x + radius, y + radius), fill=1)
    else:
        raise ValueError(f"it has a {kind}, and only polygons, rectangles and circles are read as areas")
    return np.asarray(canvas)


def _coco_area(segmentation: Any, drawing: Drawing) -> np.ndarray:
    coco = require("pycocotools.mask", "Reading COCO labels")
    size = [drawing.height, drawing.width]
    if not segmentation:
        raise ValueError("an annotation has a box and no outline")
    if isinstance(segmentation, list):
        # pycocotools takes a ring of two points for a box, and allocates by the length of each edge.
        rings = [ring for ring in segmentation if len(ring) >= 6]
        if not all(abs(coordinate) <= 10 * max(size) for ring in rings for coordinate in ring):
            raise ValueError("a polygon lies far outside its image")
        if not rings:
            return np.zeros(size, bool)
        runs = coco.merge(coco.frPyObjects(rings, *size))
    elif list(segmentation["size"]) != size:
        raise ValueError("a run-length mask is not the size of its image")
    else:
        runs = coco.frPyObjects(segmentation, *size) if isinstance(segmentation["counts"], list) else segmentation
    return coco.decode(runs).astype(bool)
