"""The engines that run a converted graph, and the conversions. A graph takes any size."""

from __future__ import annotations

import inspect
import io
import threading
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from . import runtimes

# Odd sides, so that no padding or resizing is skipped in the trace.
_EXAMPLE = (1, 139, 171, 3)
_PRECISIONS = {"f32": "fp32", "f16": "fp16"}


def trace_openvino(network: nn.Module) -> Any:
    ov = runtimes.openvino()
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        example = torch.zeros(_EXAMPLE, dtype=torch.uint8)
        traced = torch.jit.trace(network, example, check_trace=False)
        return ov.convert_model(traced, example_input=example, input=[([-1, -1, -1, 3], ov.Type.u8)])


def trace_onnx(network: nn.Module, outputs: dict[str, dict[int, str]]) -> bytes:
    """`outputs` names each output and its axes that vary."""
    by_tracing = {"dynamo": False} if "dynamo" in inspect.signature(torch.onnx.export).parameters else {}
    file = io.BytesIO()
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network,
            (torch.zeros(_EXAMPLE, dtype=torch.uint8),),
            file,  # type: ignore[arg-type]
            opset_version=17,
            input_names=["image"],
            output_names=list(outputs),
            dynamic_axes={"image": {0: "batch", 1: "height", 2: "width"}, **outputs},
            **by_tracing,  # type: ignore[arg-type]
        )
    return file.getvalue()


class OpenVinoEngine:
    """`model` is a graph or its file. Unless `exact`, OpenVINO picks the fastest precision that the CPU has."""

    batch_pixels = 1

    def __init__(self, model: Any, exact: bool = False, output: int = 0, compiled_cache: Path | None = None) -> None:
        # Unpinned, since decoding and writing share these cores.
        options: dict[str, Any] = dict(INFERENCE_NUM_THREADS=torch.get_num_threads(), ENABLE_CPU_PINNING=False)
        if exact:
            options["INFERENCE_PRECISION_HINT"] = "f32"
        if compiled_cache:
            options["CACHE_DIR"] = str(compiled_cache)
        compiled = runtimes.openvino().Core().compile_model(model, "CPU", options)
        precision = compiled.get_property("INFERENCE_PRECISION_HINT").get_type_name()
        self.name = f"openvino {_PRECISIONS.get(precision, precision)}"
        self.request, self.output = compiled.create_infer_request(), output
        self.lock = threading.Lock()

    def __call__(self, batch: np.ndarray) -> np.ndarray:
        with self.lock:
            return self.request.infer([batch], share_inputs=True, share_outputs=True)[self.output].copy()


class OnnxEngine:
    name = "onnxruntime fp32"
    batch_pixels = 1

    def __init__(self, model: bytes, output: int = 0) -> None:
        runtime = runtimes.onnxruntime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = torch.get_num_threads(), 4
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self.session = runtime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self.output = self.session.get_outputs()[output].name

    def __call__(self, batch: np.ndarray) -> np.ndarray:
        return self.session.run([self.output], {"image": batch})[0]
