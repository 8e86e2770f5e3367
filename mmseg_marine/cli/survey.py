from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from ..errors import abridge
from ..sonar.options import CHOICES, DEFAULT_MODEL, SurveyOptions
from ..sonar.results import UNREVIEWED, Contact, IncompleteSurvey, tally
from .common import add_command, add_engine_options, say, show, show_table

_SHOWN = 10


def add_to(commands: Any) -> None:
    parser = add_command(commands, "survey", "find wrecks in side-scan logs, mosaics or pictures", _survey)
    parser.set_defaults(model=DEFAULT_MODEL, **vars(SurveyOptions()))
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE", help="a log, a GeoTIFF, a picture, or a folder")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="a new folder, or a survey to resume or add to"
    )
    parser.add_argument("--model", help="%(default)s (default), a run folder or a model file")
    parser.add_argument("--dataset", action="store_true", help="also write tiles and masks, to correct and train on")
    parser.add_argument("--frequency", choices=CHOICES["frequency"], help="of a log with two (default: %(default)s)")
    parser.add_argument("--pixel", type=float, metavar="M", help="default: %(default)g")
    add_engine_options(parser)
    place = parser.add_argument_group("navigation, in place of the log's own")
    place.add_argument("--crs", metavar="EPSG:N", help="of projected positions, such as EPSG:32619 for UTM 19 north")
    place.add_argument("--layback", type=float, metavar="M", help="over ground, from tow point to fish")
    place.add_argument(
        "--offset",
        type=float,
        nargs=2,
        metavar=("FORWARD", "STARBOARD"),
        help="metres from the antenna to the tow point or the transducer",
    )
    place.add_argument("--heading", choices=CHOICES["heading"], help="course ignores the compass")
    kept = parser.add_argument_group("what counts as a contact")
    kept.add_argument("--min-length", type=float, metavar="M", help="default: %(default)g")
    kept.add_argument("--min-confidence", type=float, metavar="P", help="default: %(default)g")
    kept.add_argument("--merge-within", type=float, metavar="M", help="across passes (default: %(default)g)")


def _survey(args: argparse.Namespace) -> int:
    from ..reports.survey import REPORT
    from ..sonar.job import survey

    names = "out", "model", "dataset", "device", "engine", *vars(SurveyOptions())
    try:
        contacts, problems = survey(args.files, **{name: getattr(args, name) for name in names}), []
    except IncompleteSurvey as incomplete:
        contacts, problems = incomplete.contacts, incomplete.problems
    if standing := contacts.standing():
        heading = ["id", "latitude", "longitude", "confidence", "length m", "width m", "height m", "file"]
        show_table(heading, map(_row, standing[:_SHOWN]))
    for problem in problems:
        say(f"error: {problem}")
    show(f"Contacts: {len(contacts)}, in {args.out / 'contacts.csv'}")
    if any(contact.review != UNREVIEWED for contact in contacts):
        show(f"Review: {tally(contacts)}")
    if contacts.gaps:
        longest = sorted(contacts.gaps, key=lambda gap: -gap.length_m)
        show(f"Not searched: {abridge([f'{gap} in {gap.file}' for gap in longest])}")
    if contacts.water_column:
        largest = sorted(contacts.water_column, key=lambda echo: -echo.length_m)
        show(f"In the water column: {abridge([f'{echo} in {echo.file}' for echo in largest])}")
    show(f"Report: {args.out / REPORT}")
    return 2 if problems else 0


def _row(contact: Contact) -> list[object]:
    position = [None if degrees is None else f"{degrees:.6f}" for degrees in (contact.latitude, contact.longitude)]
    sizes = contact.length_m, contact.width_m, contact.height_m
    return [contact.id, *position, contact.confidence, *sizes, contact.file]
