from __future__ import annotations

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import UserError
from .common import add_command, add_folder_options, folder_options, natural, positive, show, size

if TYPE_CHECKING:
    from ..training.job import TrainedRun


def add_to(commands: Any) -> None:
    parser = add_command(commands, "train", "train a model on a folder of images and labels", _train)
    parser.add_argument("config", metavar="CONFIG", help="a name from `mmseg-marine list`, a path, or mmseg::PATH")
    parser.add_argument("--data", type=Path, required=True, metavar="DIR", help="the images and labels")
    parser.add_argument("--out", type=Path, required=True, metavar="RUN", help="a new folder for the run")
    parser.add_argument("--resume", action="store_true", help="continue the run in RUN, with its saved settings")
    parser.add_argument("--init", metavar="MODEL", help="fine-tune this model, also for other classes")
    add_teacher_option(parser)
    parser.add_argument("--tensorboard", action="store_true", help="also log for `tensorboard --logdir RUN`")
    add_recipe_options(parser)
    add_folder_options(parser)


def add_teacher_option(parser: Any) -> None:
    parser.add_argument("--teacher", metavar="MODEL", help="learn from this model's probabilities too")


def add_tool_options(parser: Any) -> None:
    """The options that tools/train.py shares with `train` and `compare`."""
    parser.add_argument("--iters", type=positive, metavar="N", help="rescale the whole schedule to N iterations")
    parser.add_argument("--pretrained", metavar="FILE", help="backbone weights: a file, hf://OWNER/NAME, or none")


def add_recipe_options(parser: Any) -> None:
    add_tool_options(parser)
    parser.add_argument("--size", type=size, metavar="WxH", help="work at this size, with crops scaled to match")
    parser.add_argument("--batch-size", type=positive, metavar="N", help="images in each step")
    parser.add_argument("--seed", type=natural, metavar="N", help="the seed, or the first of several")
    parser.add_argument(
        "--cfg-options", nargs="+", action="extend", default=[], metavar="KEY=VALUE", help="override config values"
    )


def recipe_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments that `train` and `compare` share."""
    plain = {key: getattr(args, key) for key in ("iters", "pretrained", "size", "batch_size", "seed")}
    return dict(plain, cfg_options=parse_cfg_options(args.cfg_options), **asdict(folder_options(args)))


def parse_cfg_options(pairs: list[str]) -> dict[str, Any]:
    from mmengine import DictAction

    parsed = argparse.Namespace(options={})
    for pair in pairs:
        try:
            DictAction([], "options")(None, parsed, [pair])
        except (AssertionError, ValueError) as error:
            raise UserError(f"{pair} is not KEY=VALUE, with brackets that close and no spaces.") from error
    return parsed.options


def show_run(run: TrainedRun) -> None:
    from ..inference.run_folder import BEST
    from ..training.job import is_first_process

    if run.score is not None and is_first_process():
        show(f"Best validation {run.metric} {run.score:.2f}, at iteration {run.iteration}: {run.folder / BEST}")


def _train(args: argparse.Namespace) -> None:
    from ..training.job import train

    options = dict(recipe_options(args), init=args.init, teacher=args.teacher, resume=args.resume)
    show_run(train(args.config, args.data, args.out, tensorboard=args.tensorboard, **options))
