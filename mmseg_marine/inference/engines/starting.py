"""Making an engine from a network, and holding it to plain PyTorch on the CPU before it is trusted."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import nn

from ...errors import gist
from ...simulation.surface import surface_scene
from . import Engine, EngineFailure, agree
from .converting import to_onnx, to_openvino
from .graphs import OnnxEngine, OpenVinoEngine
from .pytorch import CudaEngine, TorchEngine

_LOGITS = {"logits": {0: "batch", 2: "rows", 3: "columns"}}
_DISAGREES = "it gives other results than plain PyTorch on the CPU"


def on_torch(network: nn.Module, name: str, device_name: str) -> Engine:
    device = torch.device(device_name)
    if device.type == "cpu":
        return TorchEngine(network, device)
    probe = _Probe(network)
    with _failing_as_an_engine():
        engine = CudaEngine(network, device) if name == "cuda" else TorchEngine(network, device)
        # Where half precision overflows the engine turns to float32, which would hide that it gains nothing here.
        if not probe.passes(engine.in_half_precision if isinstance(engine, CudaEngine) else engine):
            raise EngineFailure(_DISAGREES)
    return engine


def converted(network: nn.Module, name: str) -> tuple[bytes, bool]:
    """The graph as its engine opens it, and whether it must run in float32."""
    probe = _Probe(network)
    with _failing_as_an_engine():
        if name == "onnxruntime":
            graph = to_onnx(network, _LOGITS)
            if probe.passes(OnnxEngine(graph)):
                return graph, True
        else:
            model = to_openvino(network, _LOGITS)
            # The half precision of ARM boards can overflow.
            for exact in [True] if name == "openvino-fp32" else [False, True]:
                graph = OpenVinoEngine(model, exact).serialized()
                if probe.passes(OpenVinoEngine(graph, exact)):
                    return graph, exact
    raise EngineFailure(_DISAGREES)


class _Probe:
    """A picture of another size than the traced one, since a trace silently fixes what a network computes in Python."""

    def __init__(self, network: nn.Module) -> None:
        # A scene, since on noise a good model has no opinion, and rounding would be most of its logits.
        self.pixels = np.ascontiguousarray(surface_scene(np.random.default_rng(0), 116, 200)[0][None])
        with torch.no_grad():
            self.wanted = network(torch.from_numpy(self.pixels)).numpy()

    def passes(self, run: Callable[[np.ndarray], np.ndarray]) -> bool:
        return agree(run(self.pixels), self.wanted)


@contextmanager
def _failing_as_an_engine() -> Iterator[None]:
    try:
        yield
    except EngineFailure:
        raise
    except Exception as error:  # Converters and drivers raise anything, for operators and cards that they lack.
        raise EngineFailure(gist(error)) from error
