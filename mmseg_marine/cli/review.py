from __future__ import annotations

import argparse
import signal
import time
import webbrowser
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Any

from ..sonar.options import DEFAULT_MODEL
from ..sonar.results import tally
from .common import add_command, natural, positive, say, show, show_table


def add_to(commands: Any) -> None:
    parser = add_command(commands, "review", "judge a survey's contacts, in a page on this machine", _review)
    parser.add_argument("survey", type=Path, metavar="SURVEY", help="the --out of `survey`")
    parser.add_argument("--port", type=natural, default=0, metavar="N", help="default: any that is free")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")

    parser = add_command(commands, "learn", "fine-tune a sonar model on reviewed surveys", _learn)
    parser.add_argument("surveys", type=Path, nargs="+", metavar="SURVEY")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="a new .safetensors file")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="the model to start from (default: %(default)s)")
    parser.add_argument("--iters", type=positive, metavar="N", help="rescale the schedule to N iterations")


def _review(args: argparse.Namespace) -> int:
    from ..sonar.review.job import reviewing

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with reviewing(args.survey.expanduser(), args.port) as (url, desk), suppress(KeyboardInterrupt):
        show(url)
        say("Each decision is saved as you make it. Press Ctrl+C here when you are done.")
        if not args.no_browser:
            Thread(target=webbrowser.open, args=[url], daemon=True).start()  # Some browsers return only when closed.
        while True:
            time.sleep(1)
    for problem in desk.problems:
        say(f"error: {problem} The decisions are saved, and the file follows them when you run `review` again.")
    show(f"Review: {tally(desk.handover.contacts())}")
    return 2 if desk.problems else 0


def _learn(args: argparse.Namespace) -> None:
    from ..training.learning import learn

    checks = learn(args.surveys, args.out, model=args.model, iters=args.iters)
    if told := [check for check in checks if check.held_out]:
        rows = ([check.name, check.held_out, check.marked_before, check.marked_after] for check in told)
        show_table(["not trained on", "contacts", "marked before", "marked after"], rows)
    for check in checks:
        if not check.held_out:
            show(f"There are too few {check.name} contacts ({check.total}) to tell how the model now does on others.")
    show(f"The model is {args.out}. Use it with `mmseg-marine survey --model {args.out}`.")
