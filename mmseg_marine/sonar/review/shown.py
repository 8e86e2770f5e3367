"""A survey and its contacts as the JSON that the page draws."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..finished import FinishedSurvey
from ..geojson import polygons_in
from ..lines import Line
from ..results import Contact
from .decisions import KINDS, LONGEST_NOTE, Decision
from .findings import Finding, Sighting
from .places import simplified
from .tiles import PALETTES
from .views import View

_FACTS = (
    *("id", "confidence", "latitude", "longitude", "length_m", "width_m", "length_px", "height_m", "highest_m"),
    *("highest_is_lower_bound", "depth_m", "orientation_deg", "file", "ping", "side", "time", "is_cut"),
)


def shown_survey(survey: FinishedSurvey) -> dict[str, Any]:
    """Places are [latitude, longitude], as Leaflet takes them."""

    def rings(area: Any) -> list[Any]:
        polygons = ([polygon.exterior, *polygon.interiors] for polygon in polygons_in(area))
        return [[_places(np.array(ring.coords)) for ring in polygon] for polygon in polygons]

    echoes = [echo for line in survey.lines for echo in line.water_column if echo.latitude is not None]
    return dict(
        name=survey.root.resolve().name,
        threshold=survey.summary.min_confidence,
        problems=survey.summary.problems,
        kinds=KINDS,
        palettes=list(PALETTES),
        longest_note=LONGEST_NOTE,
        lines=[
            dict(name=line.name, track=_places(line.plan) if line.is_log and line.plan is not None else None)
            for line in survey.lines
        ],
        areas=[rings(area.searched) for area in survey.areas],
        gaps=[dict(text=f"Not searched: {gap} in {gap.file}", area=rings(area)) for gap, area in survey.cover.gaps],
        water_column=[dict(text=f"In the water column: {e}", place=[e.latitude, e.longitude]) for e in echoes],
    )


def shown_line(survey: FinishedSurvey, line: Line) -> dict[str, Any]:
    height, width = survey.swath_of(line).shape
    return dict(width=width, height=height, is_log=line.is_log, pixel_m=line.pixel_m, notes=line.notes)


def shown_contacts(survey: FinishedSurvey, findings: Sequence[Finding]) -> list[dict[str, Any]]:
    numbers = {line.stem: number for number, line in enumerate(survey.lines)}

    def shown_sighting(sighting: Sighting, found: Finding) -> dict[str, Any]:
        is_judged = any(sighting.key == each.key for each in found.judged)
        return dict(
            _facts(sighting.contact, ("confidence", "ping", "side", "length_m")),
            key=sighting.key,
            line=sighting.line and numbers[sighting.line.stem],
            is_new=bool(found.decision and found.decision.verdict and sighting.is_likely and not is_judged),
        )

    contacts = []
    for found in findings:
        decision = found.decision or Decision(found.key)
        contacts.append(
            dict(
                _facts(found.contact, _FACTS),
                key=found.key,
                is_listed=found.is_listed,
                is_added=bool(decision.drawn and not decision.places),
                outline=None if found.contact.outline is None else _places(found.contact.outline),
                verdict=decision.verdict,
                kind=decision.kind,
                note=decision.note,
                drawn=decision.drawn and decision.drawn._asdict(),
                sightings=[shown_sighting(sighting, found) for sighting in found.sightings if sighting.line],
            )
        )
    return contacts


def shown_outlines(line: Line, view: View, findings: Sequence[Finding]) -> list[dict[str, Any]]:
    """Those in one line, in the view's pixels."""
    own = [(found, each) for found in findings for each in found.sightings if each.line and each.line.stem == line.stem]
    if not own:
        return []
    outlines = [simplified(sighting.contact.outline_px) for _, sighting in own]
    shown = np.split(view.shown(np.concatenate(outlines)).round(1), np.cumsum([len(each) for each in outlines])[:-1])
    return [
        dict(contact=found.key, sighting=each.key, by_model=each.contact.confidence is not None, points=points.tolist())
        for (found, each), points in zip(own, shown, strict=True)
    ]


def _facts(contact: Contact, names: Sequence[str]) -> dict[str, Any]:
    values = {name: getattr(contact, name) for name in names}
    return {name: round(float(value), 7) if isinstance(value, float) else value for name, value in values.items()}


def _places(degrees: np.ndarray) -> list[list[float]]:
    return degrees[:, ::-1].round(7).tolist()
