from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from .common import add_command, natural, positive, show, size


def add_to(commands: Any) -> None:
    parser = add_command(commands, "simulate", "generate labelled scenes, to try things without a dataset", _simulate)
    parser.add_argument("kind", choices=["surface", "sonar"])
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder")
    parser.add_argument("--count", type=positive, default=100, metavar="N", help="images in all (default: 100)")
    parser.add_argument("--size", type=size, metavar="WxH", help="default: 480x360 for surface, 300x300 for sonar")
    parser.add_argument("--seed", type=natural, default=0, metavar="N")
    parser.add_argument("--no-sky", action="store_true", help="label the sky as background, as USVInland does")
    parser.add_argument("--dense", action="store_true", help="sonar: wrecks that touch and overlap in every image")
    parser.add_argument("--seabed", type=Path, metavar="DIR", help="sonar: mix in this data folder's training images")


def _simulate(args: argparse.Namespace) -> None:
    from ..simulation.dataset import write_dataset

    counts = write_dataset(
        args.kind, args.out, args.count, args.size, args.seed, not args.no_sky, args.dense, args.seabed
    )
    show(f"Generated {args.kind} scenes in {args.out}: " + ", ".join(f"{n} {split}" for split, n in counts.items()))
