"""From a PyTorch module to an OpenVINO or ONNX graph that takes any size.

TorchScript's tracer is quick, and the only way on the old torch of a deployment. Where it is gone, as in torch 2.16,
or fails, `torch.export` takes its place.
"""

from __future__ import annotations

import inspect
import io
import logging
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import torch
from torch import nn

from ...errors import require
from . import runtimes

Graph = TypeVar("Graph")
# Each output's name, and its axes that vary.
Outputs = Mapping[str, Mapping[int, str]]

# The tracers' own prefixes for the nodes within a submodule called `network`, and for those around it.
INSIDE_ONNX, OUTSIDE_OPENVINO = "/network/", "aten::"
# Odd sides, so that no padding or resizing is skipped in the trace.
_HEIGHT, _WIDTH = 139, 171
_INPUT_AXES = {0: "batch", 1: "height", 2: "width"}


def to_openvino(module: nn.Module, outputs: Outputs) -> Any:
    ov = runtimes.openvino()

    def traced() -> Any:
        script = torch.jit.trace(module, _example(1), check_trace=False)  # type: ignore[attr-defined]
        return ov.convert_model(script, example_input=_example(1), input=[([-1, -1, -1, 3], ov.Type.u8)])

    graph = _either(traced, lambda: ov.Core().read_model(_exported_onnx(module, outputs)))
    for port, name in zip([*graph.inputs, *graph.outputs], ["image", *outputs]):
        port.get_tensor().set_names({name})
    return graph


def to_onnx(module: nn.Module, outputs: Outputs) -> bytes:
    return _either(lambda: _traced_onnx(module, outputs), lambda: _exported_onnx(module, outputs))


def _either(by_tracing: Callable[[], Graph], by_export: Callable[[], Graph]) -> Graph:
    with _quietly(), torch.no_grad():
        if not hasattr(torch.jit, "trace"):
            return by_export()
        try:
            return by_tracing()
        except Exception:  # Converters raise anything. If both fail, the tracer's error is the more telling.
            with suppress(Exception):
                return by_export()
            raise


@contextmanager
def _quietly() -> Iterator[None]:
    """Converters warn of much that cannot be acted on. Their graphs are checked by their results."""
    root = logging.getLogger()
    disabled, level, handlers = root.manager.disable, root.level, list(root.handlers)
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(disabled)
        # OpenVINO's converter leaves the root logger silenced when it fails, which would hide that we fall back.
        root.setLevel(level)
        root.handlers[:] = handlers


def _example(count: int) -> torch.Tensor:
    return torch.zeros((count, _HEIGHT, _WIDTH, 3), dtype=torch.uint8)


def _traced_onnx(module: nn.Module, outputs: Outputs) -> bytes:
    by_tracing = {"dynamo": False} if "dynamo" in inspect.signature(torch.onnx.export).parameters else {}
    file = io.BytesIO()
    torch.onnx.export(
        module,
        (_example(1),),
        file,  # type: ignore[arg-type]
        opset_version=17,
        input_names=["image"],
        output_names=list(outputs),
        dynamic_axes={"image": _INPUT_AXES, **outputs},
        **by_tracing,  # type: ignore[arg-type]
    )
    return file.getvalue()


def _exported_onnx(module: nn.Module, outputs: Outputs) -> bytes:
    require("onnxscript", "Converting a model on this torch")
    program: Any = torch.onnx.export(
        module,
        (_example(2),),  # torch.export fixes an axis whose length is 1.
        dynamo=True,
        verbose=False,
        opset_version=18,
        input_names=["image"],
        output_names=list(outputs),
        dynamic_shapes=(dict.fromkeys(_INPUT_AXES, torch.export.Dim.DYNAMIC),),
    )
    model = program.model_proto
    for node in model.graph.node:
        scopes = {entry.key: entry.value for entry in node.metadata_props}.get("pkg.torch.onnx.name_scopes", "")
        node.name = (INSIDE_ONNX if "'network'" in scopes else OUTSIDE_OPENVINO) + node.name
        del node.metadata_props[:]  # They hold stack traces, with this machine's paths.
    for port, axes in zip([*model.graph.input, *model.graph.output], [_INPUT_AXES, *outputs.values()]):
        for axis, name in axes.items():
            port.type.tensor_type.shape.dim[axis].dim_param = name
    return model.SerializeToString()
