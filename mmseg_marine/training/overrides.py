"""Changes to a config that the command line and the tools share."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from mmengine import Config

from ..errors import UserError
from ..inference.saved_config import innermost_datasets
from .repairs import listed
from .typed import merge

LOADERS = ("train_dataloader", "val_dataloader", "test_dataloader")
_SCHEDULE_LENGTHS = ("end", "T_max", "step_size", "total_steps")
_RESCALED = ("param_scheduler", "train_cfg", "default_hooks")
_FEWEST_BETWEEN_VALIDATIONS, _FEWEST_BETWEEN_CHECKPOINTS = 50, 10


def datasets_in(cfg: Config) -> Iterator[tuple[str, dict]]:
    """Each innermost dataset with its dotted key, through wrappers such as RepeatDataset."""
    for loader in LOADERS:
        if cfg.get(loader):
            yield from innermost_datasets(cfg[loader].dataset, f"{loader}.dataset")


def data_options(cfg: Config, folder: Path) -> dict[str, Any]:
    """For a config that joins several datasets, `folder` holds a subfolder for each, named as in the config."""
    names = {key: Path(dataset.get("data_root") or "").name for key, dataset in datasets_in(cfg)}
    joins = any(".datasets." in key for key in names) and len(set(names.values())) > 1
    return {
        f"{key}.data_root": str(folder.expanduser().absolute() / (name if joins else "")) for key, name in names.items()
    }


def set_teacher(cfg: Config, teacher: str) -> None:
    """It teaches on every crop, and labels the config's unlabelled pictures."""
    earlier = cfg.default_hooks.get("distillation") or {}
    cfg.default_hooks.distillation = dict(earlier, type="DistillationHook", teacher=teacher)
    for _, dataset in datasets_in(cfg):
        if dataset.get("type") == "ModelLabelledDataset":
            dataset["teacher"] = teacher


def rescale_schedule(cfg: Config, iterations: int, typed: Mapping[str, Any]) -> None:
    """Stretch or squeeze the whole schedule to `iterations`, apart from the values that the user `typed`."""
    if "max_iters" not in cfg.train_cfg:
        raise UserError("--iters needs a config that counts iterations. This one counts epochs: set max_epochs.")
    before = cfg.train_cfg.max_iters

    def scaled(steps: int, least: int = 1) -> int:
        return max(round(steps * iterations / before), least)

    for scheduler in listed(cfg.get("param_scheduler")):
        scheduler.update({key: scaled(scheduler[key]) for key in _SCHEDULE_LENGTHS if key in scheduler})
        if scheduler.get("begin"):
            scheduler["begin"] = min(scaled(scheduler["begin"]), scheduler.get("end", iterations) - 1)
        if "milestones" in scheduler:
            scheduler["milestones"] = [scaled(step) for step in scheduler["milestones"]]
    cfg.train_cfg.max_iters = iterations
    cfg.train_cfg.val_interval = scaled(cfg.train_cfg.get("val_interval", 1000), _FEWEST_BETWEEN_VALIDATIONS)
    hooks = cfg.get("default_hooks") or {}
    if (hooks.get("checkpoint") or {}).get("interval"):
        hooks["checkpoint"]["interval"] = scaled(hooks["checkpoint"]["interval"], _FEWEST_BETWEEN_CHECKPOINTS)
    if (hooks.get("logger") or {}).get("interval"):
        hooks["logger"]["interval"] = min(hooks["logger"]["interval"], iterations)
    merge(cfg, {key: value for key, value in typed.items() if key.startswith(_RESCALED)})
    cfg.param_scheduler = [each for each in listed(cfg.get("param_scheduler")) if not _is_one_step_warm_up(each)]


def _is_one_step_warm_up(scheduler: dict) -> bool:
    """Such a warm-up never reaches the full rate."""
    return scheduler["type"] == "LinearLR" and scheduler.get("end", 2) - scheduler.get("begin", 0) < 2
