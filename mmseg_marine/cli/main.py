"""The `mmseg-marine` command."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

from ..progress import reporting
from . import (
    boxes,
    check,
    compare,
    configs,
    distill,
    evaluate,
    hull,
    lookout,
    models,
    predict,
    review,
    simulate,
    speed,
    survey,
    train,
)
from .common import user_errors


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="mmseg-marine", description="Segment water from a boat's camera, and wrecks in side-scan sonar."
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    uses = (predict, lookout, hull, survey, review)
    for module in (*uses, check, train, evaluate, boxes, compare, distill, speed, simulate, configs, models):
        module.add_to(commands)
    args = parser.parse_args(arguments)
    with user_errors(), reporting():
        return args.run(args) or 0


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *args: object, **kwargs: object) -> None:
        from importlib.metadata import version

        print(version("mmseg-marine"))
        parser.exit()
