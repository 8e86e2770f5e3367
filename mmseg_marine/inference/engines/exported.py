"""Running the files that `export` writes."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import UserError
from . import Engine, runtimes
from .graphs import OnnxEngine, OpenVinoEngine

SUFFIXES = {".onnx": "onnx", ".xml": "openvino"}
FACTS_KEY, FORMAT = "mmseg_marine", 1
MASK, PROBABILITIES = range(2)


class ExportedEngine:
    """An export gives probabilities, whose logarithms serve as logits."""

    def __init__(self, graph: Engine) -> None:
        self.graph, self.name, self.batch_pixels = graph, graph.name, graph.batch_pixels

    def __call__(self, batch: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(self.graph(batch), 1e-30))


def open_export(path: Path, engine: str) -> tuple[Engine, dict[str, Any]]:
    graph, facts = read_export(path, engine, PROBABILITIES)
    return ExportedEngine(graph), dict(facts, divisor=1)


def read_export(path: Path, engine: str, output: int) -> tuple[Engine, dict[str, Any]]:
    """An engine that gives one of the export's outputs, and the facts in its metadata."""
    graph, facts = _read(path, engine, output)
    if facts["int8"]:
        graph.name = f"{graph.name.split()[0]} int8"
    return graph, facts


def _read(path: Path, engine: str, output: int) -> tuple[Engine, dict[str, Any]]:
    is_onnx = path.suffix == ".onnx"
    if engine in ("torch", "cuda") or (engine == "onnxruntime" and not is_onnx):
        raise UserError(f"{path} is an export, which the engine {engine} cannot run. Leave the engine unset.")
    if not is_onnx and not path.with_suffix(".bin").is_file():
        raise UserError(f"{path} needs its weights, {path.with_suffix('.bin').name}, beside it.")
    try:
        # From bytes, an ONNX graph cannot name other files to read.
        if engine == "onnxruntime":
            session = OnnxEngine(path.read_bytes(), output)
            return session, _facts(session.session.get_modelmeta().custom_metadata_map[FACTS_KEY], path)
        ov = runtimes.openvino()
        model = ov.Core().read_model(path.read_bytes() if is_onnx else path)
        facts = _facts(model.get_rt_info(["framework", FACTS_KEY]).astype(str), path)
        wanted = ov.Model([model.get_results()[output]], model.get_parameters())
        return OpenVinoEngine(wanted, exact=engine == "openvino-fp32"), facts
    except UserError:
        raise
    except Exception as error:  # The runtimes' own errors share no other base.
        raise UserError(f"{path} is damaged, or was not written by `mmseg-marine export`.") from error


def _facts(text: str, path: Path) -> dict[str, Any]:
    facts = json.loads(text)
    if facts["format"] != FORMAT:
        raise UserError(f"{path} was exported by a newer mmseg-marine. Upgrade the package.")
    return facts
