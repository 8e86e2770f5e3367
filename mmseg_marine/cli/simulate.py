from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from ..errors import UserError
from .common import add_command, between, natural, positive, show, size


def add_to(commands: Any) -> None:
    parser = add_command(commands, "simulate", "generate labelled scenes, to try things without a dataset", _simulate)
    parser.add_argument("kind", choices=["surface", "sonar"])
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder")
    parser.add_argument("--count", type=positive, default=100, metavar="N", help="images in all (default: 100)")
    parser.add_argument("--size", type=size, metavar="WxH", help="default: 480x360 for surface, 300x300 for sonar")
    parser.add_argument("--seed", type=natural, default=0, metavar="N")
    parser.add_argument("--no-sky", action="store_true", help="label the sky as background, as USVInland does")
    parser.add_argument("--dense", action="store_true", help="sonar: wrecks that touch and overlap in every image")
    parser.add_argument("--rough", action="store_true", help="sonar: banks, cliffs, rubble and pairs of wrecks")
    parser.add_argument("--seabed", type=Path, metavar="DIR", help="sonar: mix in this data folder's training images")
    log = parser.add_argument_group("sonar: an XTF log, with its wrecks in targets.csv, in place of images")
    log.add_argument("--xtf", action="store_true")
    log.add_argument("--minutes", type=between(0.1, 1440), default=2.5, metavar="N", help="default: 2.5")
    log.add_argument("--range", type=between(10, 500), default=50.0, metavar="M", help="default: 50")
    log.add_argument("--heading", type=between(0, 360), default=30.0, metavar="DEG", help="default: 30")
    log.add_argument("--turn", type=between(-120, 120), default=0.0, metavar="DEG", help="in a minute, to starboard")
    log.add_argument("--layback", type=between(0, 1000), default=0.0, metavar="M")
    log.add_argument("--clutter", action="store_true", help="also concrete mats, which are no wrecks")
    log.add_argument("--layout", type=natural, metavar="N", help="a seed for other wrecks on the seabed of --seed")


def _simulate_log(args: argparse.Namespace) -> None:
    from ..simulation.sonar.log import write_survey_line
    from ..simulation.sonar.voyage import Line

    line = Line(60 * args.minutes, 4.0, args.heading, args.turn, args.layback, args.range, args.range / 5)
    count = write_survey_line(args.out, line, args.seed, layout=args.layout, clutter=args.clutter)
    show(f"Generated a log with {count} wrecks in {args.out}")


def _simulate(args: argparse.Namespace) -> None:
    if args.kind == "surface" and (args.xtf or args.dense or args.rough or args.seabed):
        raise UserError("--xtf, --dense, --rough and --seabed are for `simulate sonar`.")
    if args.xtf:
        return _simulate_log(args)
    from ..simulation.dataset import write_dataset

    counts = write_dataset(
        args.kind, args.out, args.count, args.size, args.seed, not args.no_sky, args.dense, args.seabed, args.rough
    )
    show(f"Generated {args.kind} scenes in {args.out}: " + ", ".join(f"{n} {split}" for split, n in counts.items()))
