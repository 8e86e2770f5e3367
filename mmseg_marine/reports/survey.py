"""A survey's page: a plan of each area, each contact, and each waterfall."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..imaging.classes import SONAR, palette_for
from ..outputs import Outputs
from .figures import chart
from .pages import write_page
from .survey_pictures import REPORT_PIXELS, shrunk

REPORT = "report.html"
_MOST_SHOWN = 200
_ACCEPTED = "#4cd787"


class ShownLine(NamedTuple):
    """`pictures` are JPEG files, which `shown_lines` makes few enough pixels for a page."""

    name: str
    notes: list[str]
    pictures: list[bytes]


class Plan(NamedTuple):
    """One area. `tracks` have rows of (longitude, latitude), and `gaps` are shapely's polygons."""

    mosaic_name: str
    mosaic: tuple[np.ndarray, float, float, float, float]  # Its grey levels, and its west, south, east and north.
    hectares: float
    tracks: Sequence[np.ndarray]
    gaps: Sequence[Any]
    contacts: Sequence[Any]


def shown_lines(lines: Iterable[ShownLine], count: int) -> list[ShownLine]:
    return [line._replace(pictures=shrunk(line.pictures, REPORT_PIXELS / count)) for line in lines]


def write_survey(
    outputs: Outputs,
    contacts: Any,
    *,
    plans: Iterable[Plan],
    lines: Sequence[ShownLine],
    notes: Sequence[str],
    problems: Sequence[str],
) -> None:
    accepted, unreviewed, rejected = (
        [contact for contact in contacts if contact.review == verdict]
        for verdict in ("accepted", "unreviewed", "rejected")
    )
    with outputs.writing(REPORT) as path:
        write_page(
            path,
            "survey.html",
            plans=[(plan.mosaic_name, plan.hectares, chart(partial(_draw_plan, plan), 7, 5.5)) for plan in plans],
            contacts=accepted + unreviewed[:_MOST_SHOWN],
            accepted=len(accepted),
            unreviewed=len(unreviewed),
            rejected=rejected,
            echoes=sorted(contacts.water_column, key=lambda echo: -echo.length_m),
            gaps=sorted(contacts.gaps, key=lambda gap: -gap.length_m),
            lines=lines,
            notes=notes,
            problems=problems,
        )


def _draw_plan(plan: Plan, axes: Any) -> None:
    grey, west, south, east, north = plan.mosaic

    def near(longitude: Any) -> Any:  # On one side of the date line.
        return (longitude - west + 180) % 360 - 180 + west

    axes.imshow(np.ma.masked_equal(grey, 0), "gray", vmin=0, vmax=220, extent=(west, east, south, north))
    for gap in plan.gaps:
        longitude, latitude = np.array(gap.exterior.xy)
        axes.fill(near(longitude), latitude, color="#e5484d", linewidth=0.5)
    for track in plan.tracks:
        axes.plot(near(track[:, 0]), track[:, 1], "o-", color="#4aa3ff", lw=0.8, ms=4, markevery=[0])
    for contact in sorted(plan.contacts, key=lambda contact: contact.review != "accepted")[:_MOST_SHOWN]:
        colour = _ACCEPTED if contact.review == "accepted" else np.divide(palette_for(SONAR)[1], 255)
        place, label = (near(contact.longitude), contact.latitude), dict(boxstyle="round,pad=0.15", fc=colour, lw=0)
        axes.fill(near(contact.outline[:, 0]), contact.outline[:, 1], edgecolor=colour, fill=False)
        axes.annotate(str(contact.id), place, xytext=(7, 7), textcoords="offset points", weight="bold", bbox=label)
    axes.set_aspect(1 / max(np.cos(np.radians(north)), 0.01))
    axes.ticklabel_format(useOffset=False)
    axes.locator_params(nbins=4)
    axes.grid(alpha=0.25)
    axes.set(xlabel="longitude, °", ylabel="latitude, °")
