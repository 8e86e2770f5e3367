from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from ..files import require_empty
from .common import add_command, add_engine_options, between, say, show, show_table

_SHOWN = 10


def add_to(commands: Any) -> None:
    parser = add_command(commands, "survey", "find wrecks in side-scan logs, mosaics or pictures", _survey)
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE", help="XTF, GeoTIFF, a picture, or a folder")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder")
    parser.add_argument("--model", default="wreck", help="wreck (default), a run folder or a model file")
    parser.add_argument("--dataset", action="store_true", help="also write tiles and masks, to correct and train on")
    parser.add_argument("--frequency", choices=["high", "low"], default="high", help="of a log with two")
    parser.add_argument("--pixel", type=between(0.02, 5), default=0.15, metavar="M", help="default: 0.15")
    add_engine_options(parser)
    place = parser.add_argument_group("navigation, in place of the log's own")
    place.add_argument("--crs", metavar="EPSG:N", help="of projected positions, such as EPSG:32619 for UTM 19 north")
    place.add_argument("--layback", type=between(0, 10000), metavar="M", help="over ground, from tow point to fish")
    place.add_argument(
        "--offset",
        type=between(-1000, 1000),
        nargs=2,
        metavar=("FORWARD", "STARBOARD"),
        help="metres from the antenna to the tow point or the transducer",
    )
    place.add_argument("--heading", choices=["sensor", "course"], default="sensor", help="course ignores the compass")
    kept = parser.add_argument_group("what counts as a contact")
    kept.add_argument("--min-length", type=between(0, 1000), default=4.0, metavar="M", help="default: 4")
    kept.add_argument("--min-confidence", type=between(0, 1), default=0.75, metavar="P", help="default: 0.75")
    kept.add_argument(
        "--merge-within", type=between(0, 1000), default=15.0, metavar="M", help="across passes (default: 15)"
    )


def _survey(args: argparse.Namespace) -> int:
    require_empty(args.out)

    from ..inference.segmenter import Segmenter
    from ..reports.survey import REPORT
    from ..sonar.geodesy import parse_crs
    from ..sonar.job import Survey, SurveyOptions, survey_files
    from ..sonar.navigation import NavigationOptions

    files = survey_files(args.files)
    if args.crs:
        parse_crs(args.crs)
    navigation = NavigationOptions(args.crs, args.layback, args.offset, args.heading)
    limits = args.min_length, args.min_confidence, args.merge_within
    options = SurveyOptions(navigation, args.frequency, args.pixel, *limits, args.dataset)
    survey = Survey(Segmenter.load(args.model, args.device, args.engine), args.out, options)
    for number, (name, path) in enumerate(files.items(), start=1):
        say(f"{name} ({number} of {len(files)})")
        for note in survey.add(name, path, 1 / len(files)):
            say(f"  {note}")
    contacts = survey.finish()
    if contacts:
        rows = [
            [
                c.id,
                *(None if x is None else f"{x:.6f}" for x in (c.latitude, c.longitude)),
                c.confidence,
                c.length_m,
                c.width_m,
                c.height_m,
                c.file,
            ]
            for c in contacts[:_SHOWN]
        ]
        show_table(["id", "latitude", "longitude", "confidence", "length m", "width m", "height m", "file"], rows)
    for problem in survey.problems:
        say(f"error: {problem}")
    show(f"Contacts: {len(contacts)}, in {args.out / 'contacts.csv'}", f"Report: {args.out / REPORT}")
    return 2 if survey.problems else 0
