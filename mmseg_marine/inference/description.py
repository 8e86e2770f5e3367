"""The plain data that a checkpoint carries, so that it loads without a config. Nothing in it is ever executed."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from mmengine import Config
from mmseg.models import EncoderDecoder
from mmseg.registry import MODELS
from torch import Tensor

from ..errors import UserError, require
from ..models.pretrained import HUB

DESCRIPTION_KEY = "mmseg_marine"
FORMAT = 1

# These keys make a layer read another file or import another package.
_OUTSIDE_KEYS = frozenset(
    {"init_cfg", "pretrained", "checkpoint_path", "pretrained_cfg", "pretrained_cfg_overlay", "_scope_"}
)
_TRAINING_KEYS = frozenset({"loss_decode", "sampler", "train_cfg", "batch_augments"})
_STEPS_WITHOUT_EFFECT = ("LoadImage", "LoadImageFromFile", "LoadLabel", "LoadAnnotations", "PackSegInputs")


def plain(value: Any) -> Any:
    """Only containers, numbers, text and tensors: what `torch.load(weights_only=True)` reads on any torch."""
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value] if isinstance(value, list) else tuple(map(plain, value))
    if isinstance(value, (np.ndarray, np.generic)):
        return value.tolist()
    return value if value is None or isinstance(value, (bool, int, float, str, Tensor)) else repr(value)


def describe(cfg: Config, metainfo: Mapping[str, Any]) -> dict[str, Any]:
    loader = cfg.get("test_dataloader") or cfg.get("val_dataloader") or {}
    dataset = loader.get("dataset", {})
    while "dataset" in dataset or "datasets" in dataset:
        dataset = dataset.get("dataset") or dataset["datasets"][0]
    start = cfg.model.get("backbone", {}).get("init_cfg")
    source = start.get("checkpoint") if isinstance(start, dict) else None
    steps = [s for s in dataset.get("pipeline", ()) if s["type"] not in _STEPS_WITHOUT_EFFECT]
    resize = next((s for s in steps if s["type"] == "Resize" and s.get("scale")), None)
    return plain(
        dict(
            format=FORMAT,
            model=_without(cfg.model, _OUTSIDE_KEYS | _TRAINING_KEYS),
            backbone_source=source if isinstance(source, str) and source.startswith(HUB) else None,
            classes=list(metainfo["classes"]),
            palette=metainfo.get("palette"),
            bit_depth=metainfo.get("bit_depth", 8),
            resize=resize and {key: resize[key] for key in ("scale", "keep_ratio", "interpolation") if key in resize},
            other_steps=[step["type"] for step in steps if step is not resize],
        )
    )


def description_in(checkpoint: Mapping[str, Any], source: str) -> dict[str, Any]:
    description = checkpoint.get("meta", {}).get(DESCRIPTION_KEY)
    fix = f"Use `python tools/test.py CONFIG {source}`, or MMSeg's init_model, with its config."
    if not isinstance(description, dict):
        raise UserError(f"{source} does not describe its own network, as checkpoints trained here do. {fix}")
    if description.get("format") != FORMAT:
        raise UserError(f"{source} was saved by a newer mmseg-marine. Upgrade the package.")
    if description["other_steps"]:
        raise UserError(f"{source} needs the transform {description['other_steps'][0]} before its network. {fix}")
    return description


def build_network(description: Mapping[str, Any], source: str) -> EncoderDecoder:
    network = _without(description["model"], _OUTSIDE_KEYS)
    _require_known_layers(network, source)
    return MODELS.build({**network, "_scope_": "mmseg"})


def _without(value: Any, keys: frozenset[str]) -> Any:
    if isinstance(value, Mapping):
        return {key: _without(item, keys) for key, item in value.items() if key not in keys}
    return type(value)(_without(item, keys) for item in value) if isinstance(value, (list, tuple)) else value


def _require_known_layers(value: Any, source: str) -> None:
    """mmengine takes an unregistered `type`, such as `os.system`, for a path to import and call."""
    if isinstance(value, dict):
        if "type" in value and not _is_layer(value["type"]):
            raise UserError(
                f"{source} names {value['type']!r}, which is not a registered layer. Import its package first."
            )
        value = list(value.values())
    if isinstance(value, (list, tuple)):
        for item in value:
            _require_known_layers(item, source)
    elif isinstance(value, str) and ":" in value:  # timm reads `hf-hub:name` and `local-dir:path` as places to load.
        raise UserError(f"{source} refers to {value!r}, and a checkpoint may not load other files.")


def _is_layer(name: object) -> bool:
    if not isinstance(name, str):
        return False
    if name.startswith("mmpretrain."):
        return name.removeprefix("mmpretrain.") in require("mmpretrain.models.backbones", name).__all__
    return name in MODELS.module_dict or name in MODELS.root.module_dict
