"""Running the files that `export` writes."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path

import numpy as np

from ...errors import UserError, is_installed
from . import Engine, Facts, runtimes, tile_pixels
from .graphs import OnnxEngine, OpenVinoEngine

SUFFIXES = {".onnx": "onnx", ".xml": "openvino"}
FACTS_KEY, FORMAT = "mmseg_marine", 1
WEIGHTS_DIGEST = "weights_sha256"
MASK, PROBABILITIES = range(2)


class ExportedEngine:
    """An export gives probabilities, whose logarithms serve as logits."""

    def __init__(self, graph: Engine) -> None:
        self.graph, self.name, self.batch_pixels = graph, graph.name, graph.batch_pixels

    def __call__(self, batch: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(self.graph(batch), 1e-30))


def open_export(path: Path, engine: str) -> tuple[Engine, Facts]:
    graph, facts = read_export(path, engine, PROBABILITIES)
    return ExportedEngine(graph), dict(facts, divisor=1)


def read_export(path: Path, engine: str, output: int) -> tuple[Engine, Facts]:
    """An engine that gives one of the export's outputs, and the facts in its metadata."""
    graph, facts = _read(path, engine, output)
    if facts["int8"]:
        graph.name = f"{graph.name.split()[0]} int8"
    return graph, facts


def _read(path: Path, engine: str, output: int) -> tuple[Engine, Facts]:
    is_onnx = path.suffix == ".onnx"
    if engine in ("torch", "cuda") or (engine == "onnxruntime" and not is_onnx):
        raise UserError(f"{path} is an export, which the engine {engine} cannot run. Leave the engine unset.")
    if engine == "auto" and is_onnx and not is_installed("openvino"):
        engine = "onnxruntime"
    try:
        # From bytes, a graph cannot name other files to read, and no file stays mapped, which on Windows locks it.
        if engine == "onnxruntime":
            session = OnnxEngine(path.read_bytes(), output)
            return session, _facts(session.session.get_modelmeta().custom_metadata_map[FACTS_KEY], path)
        return _on_openvino(path, output, exact=engine == "openvino-fp32")
    except (UserError, OSError):
        raise
    except Exception as error:  # The runtimes' own errors share no other base.
        raise UserError(f"{path} is damaged, or was not written by `mmseg-marine export`.") from error


def _on_openvino(path: Path, output: int, exact: bool) -> tuple[Engine, Facts]:
    ov, weights_file, weights = runtimes.openvino(), path.with_suffix(".bin"), b""
    if path.suffix == ".xml":
        if not weights_file.is_file():
            raise UserError(f"{path} needs its weights, {weights_file.name}, beside it.")
        weights = weights_file.read_bytes()
    model = ov.Core().read_model(path.read_bytes(), weights)
    facts = _facts(model.get_rt_info(["framework", FACTS_KEY]).astype(str), path)
    if WEIGHTS_DIGEST in facts and facts[WEIGHTS_DIGEST] != hashlib.sha256(weights).hexdigest():
        raise UserError(f"{weights_file} is damaged, or belongs to another export than {path.name}. Copy both again.")
    graph = ov.Model([model.get_results()[output]], model.get_parameters())
    return OpenVinoEngine(graph, exact, tile_pixels(facts)), facts


def _facts(text: str, path: Path) -> Facts:
    facts = json.loads(text)
    if facts["format"] != FORMAT:
        raise UserError(f"{path} was exported by a newer mmseg-marine. Upgrade the package.")
    return facts
