"""From a stored model to a running engine. A graph that is already cached is opened without torch or MMSeg."""

from __future__ import annotations

import logging
import os
import platform
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ...errors import UserError, is_installed, require
from ...hardware import ENGINES, has_gpu
from ..tiling import TilingPolicy
from . import Engine, EngineFailure, Facts, cache, runtimes, tile_pixels
from .graphs import OnnxEngine, OpenVinoEngine

if TYPE_CHECKING:
    from ..network import PixelsToScores

_ON_TORCH = ("torch", "cuda")
_log = logging.getLogger(__name__)


def requested_engine(engine: str | None) -> str:
    engine = engine or os.environ.get("MMSEG_MARINE_ENGINE") or "auto"
    if engine not in ENGINES:
        raise UserError(f"{engine} is not an engine. Choose from {', '.join(ENGINES)}.")
    return engine


def open_engine(path: Path, requested: str, device_name: str | None) -> tuple[Engine, Facts]:
    """The first choice that works and agrees with plain PyTorch. What the user named is never replaced."""
    *choices, last = _choices(requested, device_name)
    for (engine, device), following in zip(choices, [*choices[1:], last]):
        try:
            return _start(path, engine, device)
        except EngineFailure as failure:
            message = "%s does not run with the engine %s on %s: %s. Trying %s on %s."
            _log.warning(message, path, engine, device, failure, *following)
    try:
        return _start(path, *last)
    except EngineFailure as failure:
        fix = "--engine torch" if last[1] == "cpu" else "--device cpu"
        raise UserError(
            f"{path} does not run with the engine {last[0]} on {last[1]}: {failure}. Use `{fix}`."
        ) from failure


def read_network(path: Path) -> tuple[PixelsToScores, Facts]:
    _require_torch(path)
    from ..network import PixelsToScores
    from ..stored import read_model

    segmentor, description = read_model(path)
    network, tiling = PixelsToScores(segmentor), TilingPolicy.of(segmentor.test_cfg, description["resize"]).own
    facts = {key: description[key] for key in ("classes", "palette", "bit_depth", "resize")}
    facts["calibration"] = description.get("calibration")
    facts["any_scale"] = bool((segmentor.test_cfg or {}).get("any_scale"))
    return network, dict(facts, tiling=tiling, divisor=network.divisor)


def _require_torch(path: Path) -> None:
    for module in ("torch", "mmseg"):
        require(module, f"{path.name} is not an export, and reading it")


def _choices(engine: str, device_name: str | None) -> list[tuple[str, str]]:
    """Engines and their devices, best first."""
    if device_name not in (None, "cpu") or engine == "cuda":
        devices = [_checked_device(device_name or "cuda")]
    elif device_name is None and engine in ("auto", "torch") and has_gpu():
        devices = ["cuda", "cpu"]
    else:
        devices = ["cpu"]
    choices = [(name, device) for device in devices for name in _engines_on(device, engine)]
    if not choices:
        raise UserError(f"The engine {engine} does not run on {devices[0]}. Leave one of the two unset.")
    return choices


def _engines_on(device: str, requested: str) -> list[str]:
    kind = device.partition(":")[0]
    if requested != "auto":
        needed = {"torch": kind, "cuda": "cuda"}.get(requested, "cpu")
        return [requested] if kind == needed else []
    if kind == "cuda":
        return ["cuda", "torch"]
    return ["openvino", "torch"] if kind == "cpu" and is_installed("openvino") else ["torch"]


def _checked_device(name: str) -> str:
    torch = require("torch", f"The device {name}")
    try:
        device = torch.device(name)
    except RuntimeError as error:
        raise UserError(f"{name} is not a device. Give cpu, cuda or cuda:N.") from error
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise UserError(f"PyTorch finds no such GPU ({name}). Leave the device and the engine unset.")
    return str(device)


def _start(path: Path, engine: str, device: str) -> tuple[Engine, Facts]:
    if engine not in _ON_TORCH:
        return _start_graph(path, engine)
    network, facts = read_network(path)
    from .starting import on_torch

    return on_torch(network, engine, device), facts


def _start_graph(path: Path, engine: str) -> tuple[Engine, Facts]:
    runtime = _runtime_identity(engine)
    entry = cache.entry_for(path, runtime)
    with suppress(Exception):  # An entry that is absent or damaged is made again.
        graph, facts = cache.read(entry)
        return _opened(graph, facts, engine), facts
    network, facts = read_network(path)
    from .starting import converted

    graph, facts["exact"] = converted(network, engine)
    packages = {type(layer).__module__.partition(".")[0] for layer in network.modules()}
    # A run that is still training may have replaced its checkpoint meanwhile.
    if packages <= cache.LAYER_PACKAGES and entry == cache.entry_for(path, runtime):
        cache.write(entry, graph, facts)
    return _opened(graph, facts, engine), facts


def _opened(graph: bytes, facts: Facts, engine: str) -> Engine:
    if engine == "onnxruntime":
        return OnnxEngine(graph)
    return OpenVinoEngine(graph, facts["exact"], tile_pixels(facts))


def _runtime_identity(engine: str) -> str:
    """OpenVINO compiles for one kind of CPU, and several machines may share a home."""
    if engine == "onnxruntime":
        return f"{engine} {runtimes.onnxruntime().__version__}"
    ov = runtimes.openvino()
    cpu = [ov.Core().get_property("CPU", name) for name in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
    return f"{engine} {ov.__version__} {platform.machine()} {cpu}"
