"""The images that a model has trained and validated on, known by their pixels and not by their names or places."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import UserError, require
from ..ready import ready_models
from .engines.exported import FACTS_KEY, SUFFIXES, open_export
from .saved_config import innermost_datasets, parse_saved_config

if TYPE_CHECKING:
    from ..datasets.folder import DataFolder

SEEN_KEY = "seen"


@dataclass(frozen=True)
class Seen:
    """Each image is its `Sample.digest`. `doubts` tell the user where the record is assumed or incomplete."""

    trained: frozenset[str] = frozenset()
    validated: frozenset[str] = frozenset()
    doubts: tuple[str, ...] = ()

    def __or__(self, other: Seen) -> Seen:
        trained = self.trained | other.trained
        doubts = tuple(dict.fromkeys(self.doubts + other.doubts))
        return Seen(trained, (self.validated | other.validated) - trained, doubts)

    def as_data(self) -> dict[str, list[str]]:
        return dict(trained=sorted(self.trained), validated=sorted(self.validated), doubts=list(self.doubts))


def seen_by(path: Path, nearby: DataFolder | None = None, _followed: frozenset[Path] = frozenset()) -> Seen:
    """What the model in this file has seen, with what the models that it started from had.

    A checkpoint of format 1 only names its data folder. If that has moved, `nearby` may be it.
    """
    if path in ready_models().values():  # They learned from public and generated data, which their cards name.
        return Seen()
    if path.suffix in SUFFIXES:
        return _recorded(open_export(path, "auto")[1]) or _unrecorded(path)
    if path.suffix == ".safetensors":
        with require("safetensors", f"Reading {path}").safe_open(path, "numpy") as file:
            description = json.loads((file.metadata() or {}).get(FACTS_KEY, "null"))
        return _recorded(description) or _unrecorded(path)
    from ..models.weights import read_checkpoint

    return seen_in_checkpoint(read_checkpoint(path), path, nearby, _followed)


def seen_in_checkpoint(
    checkpoint: Mapping[str, Any], path: Path, nearby: DataFolder | None = None, followed: frozenset[Path] = frozenset()
) -> Seen:
    meta = checkpoint.get("meta") or {}
    if recorded := _recorded(meta.get(FACTS_KEY)):
        return recorded
    if FACTS_KEY not in meta:
        return _unrecorded(path)
    try:
        cfg = parse_saved_config(meta["cfg"], str(path))
        seen = _from_config(cfg, path, nearby)
        start = (cfg["default_hooks"].get("fine_tune") or {}).get("model") or cfg.get("load_from")
    except (UserError, KeyError, TypeError, AttributeError):
        return _unrecorded(path)
    if not start or start in ready_models() or Path(start) in followed | {path}:
        return seen
    if not Path(start).is_file():
        return seen | _unrecorded(Path(start))
    return seen | seen_by(Path(start), nearby, followed | {path})


def _recorded(description: object) -> Seen | None:
    record = description.get(SEEN_KEY) if isinstance(description, dict) else None
    if not isinstance(record, dict):
        return None
    trained, validated, doubts = (tuple(map(str, record.get(key) or ())) for key in ("trained", "validated", "doubts"))
    return Seen(frozenset(trained), frozenset(validated), doubts)


def _unrecorded(path: Path) -> Seen:
    return Seen(doubts=(f"{_shown(path)} does not record what it trained on. Such images would inflate the scores.",))


def _from_config(cfg: Mapping[str, Any], path: Path, nearby: DataFolder | None) -> Seen:
    digests: dict[str, set[str]] = {"train": set(), "val": set()}
    places = []
    for split, found in digests.items():
        for _, dataset in innermost_datasets(cfg[f"{split}_dataloader"]["dataset"]):
            if dataset.get("type") == "ModelLabelledDataset":
                continue
            folder = _folder_of(dataset, nearby)
            found.update(sample.digest for sample in folder.split(dataset.get("split", "train"), dataset.get("fold")))
            places.append(folder.root.name)
    doubt = (
        f"{_shown(path)} does not record its images. They are taken to be those that its config picks from the folder "
        f"{', '.join(dict.fromkeys(places))} as it is now."
    )
    return Seen(frozenset(digests["train"]), frozenset(digests["val"] - digests["train"]), (doubt,))


def _folder_of(dataset: Mapping[str, Any], nearby: DataFolder | None) -> DataFolder:
    from ..datasets.folder import inspect_folder
    from ..datasets.samples import FolderOptions

    root = Path(dataset["data_root"])
    if nearby is not None and not root.is_dir() and nearby.root.resolve().name == root.name:
        folder = nearby
    else:
        options = FolderOptions(dataset.get("classes"), tuple(dataset.get("ignore", ())), dataset.get("masks_as"), True)
        folder = inspect_folder(root, options)
    names, encoding = dataset.get("names"), folder.encoding
    if names and (len(names) != len(encoding.classes) or (encoding.named and list(names) != encoding.classes)):
        raise UserError(f"{folder.root} has other classes than the model, so it is not the folder that it trained on.")
    return folder


def _shown(path: Path) -> str:
    """Doubts are stored in models that are passed on, so they hold no more of a path than tells runs apart."""
    return f"{path.parent.name}/{path.name}" if path.suffix == ".pth" and path.parent.name else path.name
