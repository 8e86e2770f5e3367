"""What tools/train.py and tools/test.py add to MMSeg's own scripts before they run them."""

from __future__ import annotations

import argparse
import runpy
import sys
import tempfile
from pathlib import Path

import mmseg
from mmengine import Config
from mmseg.registry import DATASETS

from ..compat import start_cpu_process_group
from ..errors import UserError
from ..inference.run_folder import checkpoint_of, refuse_existing_run
from ..training.backbone_weights import set_pretrained
from ..training.catalog import find_config, load_config
from ..training.overrides import data_options, datasets_in, rescale_schedule, set_teacher
from ..training.planning import lasting_name
from ..training.typed import merge
from .common import user_errors
from .train import add_teacher_option, add_tool_options, parse_cfg_options


def run_stock_tool(name: str) -> None:
    """Run MMSeg's `train` or `test` script as it is, on a copy of the config that has our options in it."""
    script = str(Path(mmseg.__file__).parent / ".mim" / "tools" / f"{name}.py")
    ours = argparse.ArgumentParser(
        usage=argparse.SUPPRESS, description="mmseg-marine adds:", add_help=False, allow_abbrev=False
    )
    ours.add_argument("--data", type=Path, metavar="DIR", help="the data folder, in place of the config's")
    ours.add_argument("--cfg-options", nargs="+", action="extend", default=[], help=argparse.SUPPRESS)
    if name == "train":
        add_tool_options(ours)
        add_teacher_option(ours)
    extra, sys.argv[1:] = ours.parse_known_args()
    stock = runpy.run_path(script)
    try:
        args = stock["parse_args"]()
    except SystemExit as stop:
        if not stop.code:
            print(f"\n{ours.format_help()}")
        raise

    with user_errors(), tempfile.TemporaryDirectory() as scratch:
        path = find_config(args.config)
        cfg = _config(path, args, extra)
        _require_data(cfg, ("train", "val") if name == "train" else "test")
        if name == "train" and not args.resume:
            # The Runner writes its config into the folder before any hook could object.
            refuse_existing_run(Path(args.work_dir or cfg.get("work_dir") or f"work_dirs/{path.stem}"))
        args.config = str(Path(scratch, path.name))  # The name is the default work_dir's.
        cfg.dump(args.config)
        if name == "test" and "://" not in args.checkpoint:
            args.checkpoint = str(checkpoint_of(Path(args.checkpoint)))
        sys.argv[1:] = _command_line(args)
        stock["main"]()


def _config(path: Path, args: argparse.Namespace, extra: argparse.Namespace) -> Config:
    typed = {**(args.cfg_options or {}), **parse_cfg_options(extra.cfg_options)}
    iters = getattr(extra, "iters", None)
    if iters and (length := typed.pop("train_cfg.max_iters", iters)) != iters:
        raise UserError(f"train_cfg.max_iters is given twice, as {iters} and as {length}. Leave one out.")
    cfg = load_config(str(path), typed)
    if extra.data:
        cfg.merge_from_dict(data_options(cfg, extra.data))
    if getattr(extra, "pretrained", None):
        set_pretrained(cfg, extra.pretrained)
    if getattr(extra, "teacher", None):
        set_teacher(cfg, lasting_name(extra.teacher))
    if args.launcher == "pytorch":
        cfg.merge_from_dict(start_cpu_process_group())
    merge(cfg, typed)
    if iters:
        rescale_schedule(cfg, iters, typed)
    return cfg


def _require_data(cfg: Config, loaders: str | tuple[str, ...]) -> None:
    """The Runner would print the whole config and build the network first."""
    for key, dataset in datasets_in(cfg):
        kind = DATASETS.module_dict.get(dataset.get("type"))
        if key.startswith(loaders) and hasattr(kind, "require_folder") and "data_root" in dataset:
            kind.require_folder(dataset["data_root"])


def _command_line(args: argparse.Namespace) -> list[str]:
    """What gives `args` again, in MMSeg's two scripts."""
    values = {key: value for key, value in vars(args).items() if key != "cfg_options"}
    words = [values.pop(key) for key in ("config", "checkpoint") if key in values]
    for key, value in values.items():
        option = "--local_rank" if key == "local_rank" else f"--{key.replace('_', '-')}"
        if value is True:
            words.append(option)
        elif value is not None and value is not False:
            words.append(f"{option}={value}")
    return words
