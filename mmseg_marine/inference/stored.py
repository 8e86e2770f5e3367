"""The forms in which a model is stored: a ready model's name, a run folder, a checkpoint, or a packed file."""

from __future__ import annotations

import hashlib
import json
import shutil
from pathlib import Path
from typing import Any

from mmseg.models import EncoderDecoder

from ..errors import UserError, require
from ..files import atomic
from ..models.pretrained import HUB, load_backbone, supplied_copy
from ..models.weights import load_weights, read_checkpoint, weights_of
from ..ready import ready_models
from .description import DESCRIPTION_KEY, build_network, description_in
from .engines.exported import SUFFIXES
from .run_folder import model_file
from .seen import SEEN_KEY, seen_by

PACKED = ".safetensors"


def read_model(model: str | Path) -> tuple[EncoderDecoder, dict[str, Any]]:
    """The segmentor with its weights, and its description."""
    path = model_file(model)
    _refuse_export(path)
    checkpoint = read_checkpoint(path)
    packed = path.suffix == PACKED
    description = description_in(
        {"meta": {DESCRIPTION_KEY: packed_description(path)}} if packed else checkpoint, str(path)
    )
    segmentor, weights = build_network(description, str(path)), weights_of(checkpoint)
    if packed and (frozen := description.get("frozen")):
        if not frozen["source"].startswith(HUB):
            raise UserError(f"{path} takes its backbone from {frozen['source']}, which is not on the hub.")
        load_backbone(segmentor.backbone, frozen["source"])
        if _digest(_frozen(segmentor)) != frozen["sha256"]:
            raise UserError(
                f"The copy of {frozen['source']} on this machine is not the one that {path.stem} was trained on. "
                "Supply the right file with `mmseg-marine fetch --from FILE`."
            )
        weights.update(_frozen(segmentor))
    load_weights(segmentor, weights, str(path))
    return segmentor, description


def _refuse_export(path: Path) -> None:
    if path.suffix in SUFFIXES:
        raise UserError(f"{path} is an export, which can only predict. Give the model that it came from.")


def require_packable(model: str | Path, out: Path) -> None:
    """For a job that ends by packing, before it begins."""
    _refuse_export(model_file(model))
    if out.suffix != PACKED or out.exists():
        raise UserError(f"{out}: give the name of a new file that ends in {PACKED}.")


def pack_model(model: str | Path, out: Path, calibration: list[float] | None = None) -> None:
    """Write only the trained weights, in half precision. A frozen backbone is named, and fetched when loading."""
    require_packable(model, out)
    segmentor, description = read_model(model)
    if calibration:
        description["calibration"] = calibration
    source = description.get("backbone_source") or ""
    frozen = _frozen(segmentor) if source.startswith(HUB) and hasattr(segmentor.backbone, "with_pretrained") else {}
    description[SEEN_KEY] = seen_by(model_file(model)).as_data()
    description["frozen"] = dict(source=source, sha256=_digest(frozen)) if frozen else None
    # BN statistics and other vectors are few, and their range can exceed half precision's.
    weights = {
        name: (value.half() if value.ndim > 1 else value).contiguous()
        for name, value in segmentor.state_dict().items()
        if name not in frozen
    }
    with atomic(out) as partial:
        content = require("safetensors.torch", "Packing").save(weights, {DESCRIPTION_KEY: json.dumps(description)})
        partial.write_bytes(content)


def fetch_backbones(supplied: Path | None = None) -> list[str]:
    """Make every ready model work offline, by downloading its backbone or keeping the supplied file as that."""
    for name, path in ready_models().items():
        description = packed_description(path)
        if supplied and (frozen := description.get("frozen")):
            segmentor = build_network(description, name)
            load_backbone(segmentor.backbone, str(supplied))
            if supplied.suffix != PACKED or _digest(_frozen(segmentor)) != frozen["sha256"]:
                raise UserError(f"{supplied} is not the model.safetensors of {frozen['source']}.")
            with atomic(supplied_copy(frozen["source"].removeprefix(HUB))) as partial:
                shutil.copyfile(supplied, partial)
        read_model(path)
    return list(ready_models())


def packed_description(path: Path) -> dict[str, Any]:
    safetensors = require("safetensors", f"Reading {path}")
    try:
        with safetensors.safe_open(path, "np") as file:
            text = (file.metadata() or {}).get(DESCRIPTION_KEY, "null")
        return json.loads(text)
    except (ValueError, safetensors.SafetensorError) as error:
        raise UserError(f"{path} is damaged. Copy it again.") from error


def _frozen(segmentor: EncoderDecoder) -> dict[str, Any]:
    return {name: value.data for name, value in segmentor.named_parameters() if not value.requires_grad}


def _digest(weights: dict[str, Any]) -> str:
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(weights[name].contiguous().numpy().data)
    return digest.hexdigest()
