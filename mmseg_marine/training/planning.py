"""From a config, a folder and the user's choices to the config of a run. Nothing is written."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from mmengine import Config

from ..datasets.folder import DataFolder
from ..datasets.labels.encoding import read_label
from ..datasets.samples import FolderOptions, Sample
from ..errors import UserError
from ..inference.run_folder import model_file
from ..parallel import map_in_threads
from ..ready import ready_models
from .adopting import adopt_network
from .backbone_weights import set_pretrained
from .fitting import fit_config, fit_test_mode
from .overrides import rescale_schedule, set_teacher
from .sizing import as_size, describe_working_size, set_working_size, suit_long_images, suit_small_images
from .stock import is_for_a_stock_dataset, leave_stock_dataset, needs_its_size
from .typed import ADOPTS, Typed, same

ORIGIN = "run_origin"  # The key under which a run's config says what it was started with.


@dataclass
class Recipe:
    """What a user can choose about a run, beyond its config. `keep_size` holds to the config's size on any data."""

    iters: int | None = None
    batch_size: int | None = None
    seed: int | None = None
    size: tuple[int, int] | None = None
    pretrained: str | None = None
    init: str | None = None
    teacher: str | None = None
    cfg_options: Mapping[str, Any] | None = None
    keep_size: bool = False

    def __post_init__(self) -> None:
        self.iters = whole_number("iters", self.iters)
        self.batch_size = whole_number("batch_size", self.batch_size)
        self.seed = whole_number("seed", self.seed, least=0)
        if self.size is not None:
            if not isinstance(self.size, (tuple, list)) or len(self.size) != 2:
                raise UserError(f"size is {self.size!r}. Give (width, height), such as (512, 384).")
            self.size = whole_number("size", self.size[0]), whole_number("size", self.size[1])
        if self.cfg_options is not None and not isinstance(self.cfg_options, Mapping):
            raise UserError("cfg_options must be a dict, such as {'optim_wrapper.optimizer.lr': 0.001}.")

    @property
    def values(self) -> dict[str, Any]:
        """The config's keys that the plain options set."""
        values = {
            "train_cfg.max_iters": self.iters,
            "train_dataloader.batch_size": self.batch_size,
            "randomness.seed": self.seed,
        }
        return {key: value for key, value in values.items() if value is not None}

    def typed(self) -> Typed:
        typed = Typed(self.cfg_options)
        for key, value in self.values.items():
            if key in typed.options and not same(typed.options[key], value):
                raise UserError(f"{key} is given twice, as {value} and as {typed.options[key]}. Leave one out.")
        return typed


def whole_number(name: str, value: Any, least: int = 1) -> Any:
    """None stays None."""
    if value is not None and (not isinstance(value, Integral) or int(value) < least):
        raise UserError(f"{name} is {value!r}. Give a whole number from {least} up.")
    return None if value is None else int(value)


def as_name(given: str | os.PathLike[str] | None) -> Any:
    """A path stays a path even where its text is a ready model's name. None stays None."""
    if given is None or isinstance(given, str):
        return given
    text = os.fspath(given)
    return os.curdir + os.sep + text if text in ready_models() else text


def fit_run(cfg: Config, folder: DataFolder, options: FolderOptions, recipe: Recipe) -> list[str]:
    """Changes `cfg`, and returns what was decided, as lines for the user."""
    typed = recipe.typed()
    cfg.pop(ORIGIN, None)
    adopted = adopt_network(cfg, recipe.init) if recipe.init and typed.options.get(ADOPTS, cfg.get(ADOPTS)) else None
    is_stock = is_for_a_stock_dataset(cfg)
    left_behind = leave_stock_dataset(cfg) if is_stock else []
    # The config's own length is what its schedule is rescaled from.
    typed.apply_before_fitting(cfg, without="train_cfg.max_iters" if recipe.iters else None)
    decisions = fit_config(cfg, folder, options, typed, recipe.init) + left_behind
    if adopted:
        decisions.append(f"Network: that of {recipe.init}, which is not the config's")
    reason = ""
    if recipe.size:
        set_working_size(cfg, recipe.size, folder.sizes)
    elif not recipe.keep_size and not typed.touches("pipeline"):
        reason = _choose_size(cfg, folder, adopted, is_stock)
    decisions += [f"{describe_working_size(cfg, folder.sizes)}{reason} (--size sets another)"]
    decisions += fit_test_mode(cfg, folder)
    if recipe.iters:
        rescale_schedule(cfg, recipe.iters, typed.options)
    cfg.merge_from_dict(recipe.values)
    if recipe.pretrained:
        set_pretrained(cfg, recipe.pretrained)
    elif recipe.init and is_stock:  # mmengine would fetch them, only for the starting model to replace them.
        set_pretrained(cfg, "none")
    if recipe.init:
        cfg.default_hooks.fine_tune = dict(type="FineTuneHook", model=lasting_name(recipe.init))
        decisions.append(f"Starting from {recipe.init}")
    if recipe.teacher:
        set_teacher(cfg, lasting_name(recipe.teacher))
    typed.hold_after_fitting(cfg)
    if distillation := cfg.default_hooks.get("distillation"):
        decisions.append(f"Learning from the labels and from {distillation['teacher']}")
    return [*decisions, f"Schedule: {describe_schedule(cfg)}"]


def _choose_size(cfg: Config, folder: DataFolder, adopted: Mapping[str, Any] | None, is_stock: bool) -> str:
    """Returns the reason, if the working size is no longer the config's."""
    reason = ""
    if adopted and adopted["resize"]:
        set_working_size(cfg, as_size(adopted["resize"]["scale"]), folder.sizes)
        reason = ", as for the starting model"
    elif is_stock and not needs_its_size(cfg) and suit_small_images(cfg, folder.sizes):
        reason = ", as the config's would enlarge them"
    if suit_long_images(cfg, folder.sizes):
        reason = ", as the config's would leave these long images too few rows"
    return reason


def describe_schedule(cfg: Config) -> str:
    loop = cfg.train_cfg
    length = f"{loop.max_iters} iterations" if "max_iters" in loop else f"{loop.max_epochs} epochs"
    return f"{length} in batches of {cfg.train_dataloader.batch_size}"


def lasting_name(model: str) -> str:
    return model if model in ready_models() else str(model_file(model).absolute())


def samples_of(cfg: Config, folder: DataFolder, split: str) -> list[Sample]:
    """What a fitted config's `train` or `val` loader draws from."""
    dataset = cfg[f"{split}_dataloader"].dataset
    samples, indices = folder.split(dataset.split, dataset.get("fold")), dataset.get("indices")
    if indices is None:
        return samples
    if isinstance(indices, int) and 0 < abs(indices) <= len(samples):
        return samples[:indices] if indices > 0 else samples[indices:]
    if not isinstance(indices, int) and all(-len(samples) <= index < len(samples) for index in indices):
        return [samples[index] for index in indices]
    raise UserError(f"indices={indices} does not fit the {len(samples)} images of the split {dataset.split}.")


class Contents:
    """Digests of what runs learn from: pictures and their labels as they are read, whatever their names or formats."""

    def __init__(self, folder: DataFolder) -> None:
        self.folder = folder
        self._labels: dict[str, str] = {}

    def of(self, cfg: Config) -> str:
        digest = hashlib.sha256()
        for split in ("train", "val"):
            samples = samples_of(cfg, self.folder, split)
            unread = [sample for sample in samples if sample.name not in self._labels]
            self._labels.update(zip((sample.name for sample in unread), map_in_threads(self._label, unread, chunk=16)))
            digest.update(repr(sorted((sample.digest, self._labels[sample.name]) for sample in samples)).encode())
        return digest.hexdigest()

    def _label(self, sample: Sample) -> str:
        return hashlib.sha256(read_label(sample, self.folder.encoding.table).tobytes()).hexdigest()


def describe_splits(cfg: Config, folder: DataFolder) -> str:
    training, validation = (len(samples_of(cfg, folder, split)) for split in ("train", "val"))
    dataset = cfg.val_dataloader.dataset
    as_usual = dataset.split == "val" and not dataset.get("fold")
    how = folder.describe_validation() if as_usual else "as --cfg-options say"
    return f"Training on {training} images; validating on {validation}: {how}"
