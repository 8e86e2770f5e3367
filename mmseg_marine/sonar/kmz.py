"""The survey for Google Earth: imagery, tracks, gaps and contacts in one file."""

from __future__ import annotations

import html
import io
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
from PIL import Image

from ..outputs import Outputs
from ..progress import printable
from .contact_files import described
from .coverage import Cover
from .geojson import polygons_in
from .lines import Line
from .mosaics import Area, MapPicture, pictures_of
from .results import Contacts

KMZ = "survey.kmz"
_PIXELS = 2 * 10**7
# Colours are opacity, blue, green and red.
_STYLES = dict(outline=("ff28aaff", "00000000"), track=("ffffc878", "00000000"), gap=("ff3c3cff", "663c3cff"))


class Overlay(NamedTuple):
    """A part of a mosaic, with edges in degrees."""

    png: bytes
    box: dict[str, float]


def overlays_of(root: Path, areas: Sequence[Area]) -> list[Overlay]:
    pictures = (part for area in areas for part in pictures_of(root / area.name, area.searched, _PIXELS / len(areas)))
    return [_as_overlay(picture) for picture in pictures if picture.grey.any()]


def write_kmz(
    outputs: Outputs, contacts: Contacts, lines: Sequence[Line], overlays: Sequence[Overlay], cover: Cover
) -> None:
    root = Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    document = _add(root, "Document", name="Side-scan survey")
    for name, (edge, fill) in _STYLES.items():
        style = SubElement(document, "Style", id=name)
        _add(style, "LineStyle", color=edge, width=2)
        _add(style, "PolyStyle", color=fill)
    files: dict[str, bytes] = {}
    _add_contacts(document, contacts, files)
    tracks = _add(document, "Folder", name="Tracks")
    for line in (line for line in lines if line.is_log and line.plan is not None):
        _add(_add(tracks, "Placemark", name=line.name, styleUrl="#track"), "LineString", coordinates=_listed(line.plan))
    gaps = _add(document, "Folder", name="Not searched")
    for gap, area in cover.gaps:
        for polygon in polygons_in(area):
            _add_polygon(_add(gaps, "Placemark", name=f"{gap} in {gap.file}", styleUrl="#gap"), polygon.exterior.coords)
    imagery = _add(document, "Folder", name="Imagery")
    for png, box in overlays:
        files[name := f"files/{len(files)}.png"] = png
        overlay = _add(imagery, "GroundOverlay")
        _add(overlay, "Icon", href=name)
        _add(overlay, "LatLonBox", **box)
    with outputs.writing(KMZ) as partial, zipfile.ZipFile(partial, "w") as archive:
        archive.writestr("doc.kml", tostring(root, "utf-8", xml_declaration=True), zipfile.ZIP_DEFLATED)
        for name, content in files.items():
            archive.writestr(name, content)


def _add_contacts(document: Element, contacts: Contacts, files: dict[str, bytes]) -> None:
    def add_mark(folder: Element, name: str, found: Any, *paragraphs: str | None) -> None:
        # A description is HTML, in which a file's name and a note must stay text.
        description = "".join(f"<p>{html.escape(text)}</p>" for text in paragraphs if text)
        if found.picture:
            files[picture := f"files/{len(files)}.jpg"] = found.picture
            description = f'<img src="{picture}" width="420">{description}'
        mark = _add(folder, "Placemark", name=name, description=description)
        _add(mark, "Point", coordinates=_listed([(found.longitude, found.latitude)]))

    marks, outlines, echoes = (
        _add(document, "Folder", name=n) for n in ("Contacts", "Outlines", "In the water column")
    )
    for contact in contacts.standing():
        if contact.outline is None:
            continue
        add_mark(marks, f"Contact {contact.id}", contact, f"{described(contact)}, in {contact.file}", contact.note)
        outline = _add(outlines, "Placemark", name=f"Outline {contact.id}", styleUrl="#outline")
        _add_polygon(outline, np.vstack([contact.outline, contact.outline[:1]]))
    for echo in (echo for echo in contacts.water_column if echo.latitude is not None):
        add_mark(echoes, "In the water column", echo, f"{echo} in {echo.file}")


def _add_polygon(placemark: Element, ring: Any) -> None:
    _add(_add(_add(placemark, "Polygon"), "outerBoundaryIs"), "LinearRing", coordinates=_listed(ring))


def _as_overlay(picture: MapPicture) -> Overlay:
    png = io.BytesIO()
    Image.fromarray(picture.grey).convert("P").save(png, "PNG", transparency=0, compress_level=1)
    west = (picture.west + 180) % 360 - 180
    east = west + picture.east - picture.west
    return Overlay(png.getvalue(), dict(north=picture.north, south=picture.south, east=east, west=west))


def _add(parent: Element, tag: str, **children: object) -> Element:
    element = SubElement(parent, tag)
    for name, value in children.items():
        SubElement(element, name).text = printable(str(value))
    return element


def _listed(points: Any) -> str:
    return " ".join(f"{(longitude + 180) % 360 - 180:.7f},{latitude:.7f}" for longitude, latitude in points)
