"""Contacts as CSV, GeoJSON and GPX."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from ..errors import require
from ..outputs import Outputs
from ..reports.tables import Table
from .geojson import geometry_of, shapely, unwrapped, write_features
from .results import Contact, Contacts, WaterColumnEcho

COLUMNS = (
    *("id", "latitude", "longitude", "confidence", "length_m", "width_m", "height_m", "orientation_deg"),
    *("file", "side", "ping", "time"),
)
CONTACT_FILES = ("contacts.csv", "contacts.geojson", "outlines.geojson", "contacts.gpx")
WATER_COLUMN = "water_column.geojson"
_HEIGHTS = ("highest_m", "highest_is_lower_bound", "depth_m")
_REVIEW = ("review", "kind", "note", "outlined_by")
_IN_PIXELS = ("x_px", "y_px", "length_px")
_DECIMALS = dict(latitude=7, longitude=7, confidence=3, height_m=2, highest_m=2)


def contact_table(contacts: Sequence[Contact]) -> Table:
    """Pixel positions are added where a contact has no other."""
    unplaced = any(contact.latitude is None and contact.ping is None for contact in contacts)
    columns = (*COLUMNS, *(_IN_PIXELS if unplaced else ()), *_HEIGHTS, *_REVIEW)
    return Table(columns, [list(_properties(contact, columns).values()) for contact in contacts])


def write_csv(outputs: Outputs, contacts: Contacts) -> None:
    outputs.write_text("contacts.csv", contact_table(contacts).csv())


def write_geojson(outputs: Outputs, contacts: Contacts) -> None:
    names = (*COLUMNS, *_HEIGHTS, "sightings", "is_cut", *_IN_PIXELS, *_REVIEW)
    for name, geometry in (("contacts", _point), ("outlines", _polygon)):
        features = [dict(type="Feature", geometry=geometry(c), properties=_properties(c, names)) for c in contacts]
        write_features(outputs, f"{name}.geojson", features)


def write_gpx(outputs: Outputs, contacts: Contacts) -> None:
    outputs.write_text("contacts.gpx", _gpx(contacts.standing()))


def write_water_column(outputs: Outputs, echoes: Sequence[WaterColumnEcho]) -> None:
    features = [dict(type="Feature", geometry=_point(e), properties=without_picture(e._asdict())) for e in echoes]
    write_features(outputs, WATER_COLUMN, features)


def described(contact: Contact) -> str:
    """In a few words, for a contact that has a size. The verdict is first, since a plotter shows only the start."""
    facts = [
        " ".join(filter(None, [contact.review, contact.kind])),
        f"{contact.length_m:.1f} x {contact.width_m:.1f} m",
    ]
    if contact.confidence is not None:
        facts.append(f"confidence {contact.confidence:.2f}")
    if contact.highest_m is not None:
        facts.append(f"{'at least' if contact.highest_is_lower_bound else 'up to'} {contact.highest_m:.1f} m high")
    if contact.depth_m is not None:
        facts.append(f"in {contact.depth_m:.1f} m of water")
    return ", ".join(facts)


def without_picture(facts: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in facts.items() if name != "picture"}


def _properties(contact: Contact | WaterColumnEcho, names: Sequence[str]) -> dict[str, Any]:
    values = {name: getattr(contact, name) for name in names}
    return {n: round(float(v), _DECIMALS.get(n, 1)) if isinstance(v, float) else v for n, v in values.items()}


def _point(contact: Contact | WaterColumnEcho) -> dict[str, Any] | None:
    position = list(_properties(contact, ("longitude", "latitude")).values())
    return None if contact.latitude is None else dict(type="Point", coordinates=position)


def _polygon(contact: Contact) -> dict[str, Any] | None:
    if contact.outline is None:
        return None
    return geometry_of(shapely.Polygon(unwrapped(contact.outline)))


def _gpx(contacts: Sequence[Contact]) -> str:
    gpx = require("gpxpy.gpx", "GPX")
    document = gpx.GPX()
    document.creator = "mmseg-marine"
    for contact in (contact for contact in contacts if contact.latitude is not None):
        document.waypoints.append(
            gpx.GPXWaypoint(
                **_properties(contact, ("latitude", "longitude")),
                time=contact.time and datetime.fromisoformat(contact.time.replace("Z", "+00:00")),
                name=f"Contact {contact.id}",
                description=described(contact),
                comment=contact.note,
                symbol="Shipwreck" if contact.kind in (None, "wreck") else "Danger Area",
            )
        )
    return document.to_xml()
