"""Changes to a config that the command line and the tools share, as `--cfg-options` for it."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mmengine import Config

from ..errors import UserError
from ..models.pretrained import HUB

LOADERS = ("train_dataloader", "val_dataloader", "test_dataloader")
_SCHEDULE_LENGTHS = ("end", "T_max", "step_size", "total_steps")
_FEWEST_BETWEEN_VALIDATIONS, _FEWEST_BETWEEN_CHECKPOINTS = 50, 10


def datasets_in(cfg: Config) -> Iterator[tuple[str, dict]]:
    """Each innermost dataset with its dotted key, through wrappers such as RepeatDataset."""

    def walk(key: str, dataset: dict) -> Iterator[tuple[str, dict]]:
        if "dataset" in dataset:
            yield from walk(f"{key}.dataset", dataset["dataset"])
        elif "datasets" in dataset:
            for position, part in enumerate(dataset["datasets"]):
                yield from walk(f"{key}.datasets.{position}", part)
        else:
            yield key, dataset

    for loader in LOADERS:
        if cfg.get(loader):
            yield from walk(f"{loader}.dataset", cfg[loader].dataset)


def data_options(cfg: Config, folder: Path) -> dict[str, Any]:
    """For a config that joins several datasets, `folder` holds a subfolder for each, named as in the config."""
    names = {key: Path(dataset.get("data_root") or "").name for key, dataset in datasets_in(cfg)}
    joins = any(".datasets." in key for key in names) and len(set(names.values())) > 1
    return {
        f"{key}.data_root": str(folder.expanduser().absolute() / (name if joins else "")) for key, name in names.items()
    }


def pretrained_options(source: str) -> dict[str, Any]:
    if source.lower() == "none":
        return {"model.pretrained": None, "model.backbone.init_cfg": None}
    if not source.startswith(HUB):
        if not Path(source).expanduser().is_file():
            raise UserError(f"{source}: there is no such weights file. Give a file, {HUB}OWNER/NAME, or `none`.")
        source = str(Path(source).expanduser().absolute())
    return {
        "model.pretrained": None,
        "model.backbone.init_cfg": dict(_delete_=True, type="Pretrained", checkpoint=source),
    }


def schedule_options(cfg: Config, iterations: int) -> dict[str, Any]:
    """The same schedule, stretched or squeezed to `iterations`."""
    if "max_iters" not in cfg.train_cfg:
        raise UserError("--iters needs a config that counts iterations. This one counts epochs: set max_epochs.")

    def scaled(steps: int, least: int = 1) -> int:
        return max(round(steps * iterations / cfg.train_cfg.max_iters), least)

    schedulers = copy.deepcopy(cfg.get("param_scheduler") or [])
    schedulers = [schedulers] if isinstance(schedulers, dict) else schedulers
    for scheduler in schedulers:
        scheduler.update({key: scaled(scheduler[key]) for key in _SCHEDULE_LENGTHS if key in scheduler})
        if scheduler.get("begin"):
            scheduler["begin"] = min(scaled(scheduler["begin"]), scheduler.get("end", iterations) - 1)
        if "milestones" in scheduler:
            scheduler["milestones"] = [scaled(step) for step in scheduler["milestones"]]
    # A warm-up of one step never reaches the full rate.
    schedulers = [s for s in schedulers if not (s["type"] == "LinearLR" and s.get("end", 2) - s.get("begin", 0) < 2)]

    options = {
        "train_cfg.max_iters": iterations,
        "train_cfg.val_interval": scaled(cfg.train_cfg.get("val_interval", 1000), _FEWEST_BETWEEN_VALIDATIONS),
        "param_scheduler": schedulers,
    }
    hooks = cfg.get("default_hooks") or {}
    if interval := (hooks.get("checkpoint") or {}).get("interval"):
        options["default_hooks.checkpoint.interval"] = scaled(interval, _FEWEST_BETWEEN_CHECKPOINTS)
    if interval := (hooks.get("logger") or {}).get("interval"):
        options["default_hooks.logger.interval"] = min(interval, iterations)
    return options
