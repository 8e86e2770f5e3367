"""Reading weight files without running code, and refusing weights that do not fit."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from mmengine.model import BaseModule
from torch import Tensor, nn

from ..errors import UserError, abridge, require

_FIX = "Use the config it was trained with, or fine-tune it for other classes with `mmseg-marine train --init`."


def read_checkpoint(path: str | Path) -> dict[str, Any]:
    path = Path(path).expanduser()
    if not path.is_file():
        raise UserError(f"{path}: there is no such checkpoint file.")
    safetensors = require("safetensors.torch", f"Reading {path}") if path.suffix == ".safetensors" else None
    try:
        content = safetensors.load_file(path) if safetensors else torch.load(path, "cpu", weights_only=True)
    except Exception as error:  # A damaged pickle can raise nearly anything.
        raise UserError(
            f"{path} is damaged, is not a checkpoint, or holds objects that could run code when loaded. "
            "Copy it again, or save only its state_dict."
        ) from error
    if not isinstance(content, dict):
        raise UserError(f"{path} holds no named weights. Save the model's state_dict.")
    return content


def weights_of(checkpoint: Mapping[str, Any]) -> dict[str, Tensor]:
    weights = checkpoint.get("state_dict", checkpoint)
    return {name.removeprefix("module."): value for name, value in weights.items() if isinstance(value, Tensor)}


def check_fit(module: nn.Module, weights: Mapping[str, Tensor], source: str, prefix: str = "", fix: str = _FIX) -> None:
    """Raise unless the weights under `prefix` are exactly those of `module`."""

    def shapes(tensors: Mapping[str, Tensor]) -> dict[str, torch.Size]:
        return {
            name: value.shape
            for name, value in tensors.items()
            if name.startswith(prefix) and not name.endswith("num_batches_tracked")
        }

    expected, found = shapes(module.state_dict(prefix=prefix)), shapes(weights)
    faults = {
        "missing": [name for name in expected if name not in found],
        "not in the model": [name for name in found if name not in expected],
        "of another shape": [name for name in expected if found.get(name, expected[name]) != expected[name]],
    }
    if any(faults.values()):
        details = "; ".join(f"{fault}: {abridge(names, 2)}" for fault, names in faults.items() if names)
        raise UserError(f"{source} does not fit the model (weights {details}). {fix}")


def load_weights(module: nn.Module, weights: Mapping[str, Tensor], source: str, fix: str = _FIX) -> None:
    check_fit(module, weights, source, fix=fix)
    module.load_state_dict(weights, strict=False)  # Only BN's step counters may be absent by now.


class StrictLoading(BaseModule):
    """Refuses the wrong checkpoint even where MMSeg loads with `strict=False`, as `init_model` does."""

    def _load_from_state_dict(self, state_dict: Mapping[str, Tensor], prefix: str, *args: Any, **kwargs: Any) -> None:
        check_fit(self, state_dict, "The checkpoint", prefix)
        super()._load_from_state_dict(state_dict, prefix, *args, **kwargs)
