"""HTML reports that are one file, with no script and nothing to fetch."""

from __future__ import annotations

import base64
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..errors import require
from ..files import write_text


def write_page(path: Path, template: str, **values: Any) -> None:
    jinja = require("jinja2", "Writing a report")
    loader = jinja.FileSystemLoader(Path(__file__).parent / "templates")
    environment = jinja.Environment(loader=loader, autoescape=True, undefined=jinja.StrictUndefined, trim_blocks=True)
    environment.filters["embedded"] = embedded
    write_text(path, environment.get_template(template).render(values))


def embedded(picture: np.ndarray | bytes) -> str:
    """An RGB array, or the bytes of a PNG or JPEG file, as an address for `<img>`."""
    if isinstance(picture, np.ndarray):
        picture = as_jpeg(picture)
    kind = "png" if picture.startswith(b"\x89PNG") else "jpeg"
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"


def as_jpeg(picture: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 82])[1].tobytes()
