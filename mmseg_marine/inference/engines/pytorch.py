"""PyTorch, plain or tuned for a GPU."""

from __future__ import annotations

import copy
import importlib.util
import logging
import threading
import time
from collections import Counter, OrderedDict
from typing import Callable

import numpy as np
import torch
from torch import Tensor, nn

_GRAPHS_KEPT = 4
_CAPTURE_AFTER_CALLS = 3
_COMPILE_AFTER_S = 120.0  # Compiling takes about a minute and saves up to half, so a job this long repays it.


class TorchEngine:
    name = "torch fp32"

    def __init__(self, network: nn.Module, device: torch.device) -> None:
        self.device = device
        self.network = network.to(device).to(memory_format=torch.channels_last)
        self.batch_pixels = 2**21 if device.type == "cuda" else 1  # On a CPU a batch is no faster.

    @torch.inference_mode()
    def __call__(self, batch: np.ndarray) -> np.ndarray:
        return self.network(torch.tensor(batch, device=self.device)).contiguous().cpu().numpy()


class CudaEngine:
    """Half precision. A size that recurs is replayed as a CUDA graph, and one that lasts is compiled."""

    name = "cuda fp16"

    def __init__(self, network: nn.Module, device: torch.device) -> None:
        self.exact = TorchEngine(network, device)
        self.half = copy.deepcopy(self.exact.network).half()
        self.batch_pixels = self.exact.batch_pixels
        self.calls: Counter[tuple] = Counter()
        self.seconds: dict[tuple, float] = {}
        self.graphs: OrderedDict[tuple, Callable[[Tensor], Tensor]] = OrderedDict()
        self.lock = threading.Lock()

    @torch.no_grad()
    def __call__(self, batch: np.ndarray) -> np.ndarray:
        with self.lock, torch.cuda.device(self.exact.device):
            run, start = self._runner(batch.shape), time.perf_counter()
            logits = run(torch.tensor(batch, device=self.exact.device)).contiguous().cpu().numpy()
            if batch.shape in self.seconds:
                self.seconds[batch.shape] += time.perf_counter() - start
        return logits if np.isfinite(logits).all() else self.exact(batch)  # Half precision ends at 65,504.

    def _runner(self, shape: tuple) -> Callable[[Tensor], Tensor]:
        if shape not in self.graphs:
            self.calls[shape] += 1
            # The bar rises with the sizes seen, or many sizes in turn would evict each other's graphs.
            if self.calls[shape] < _CAPTURE_AFTER_CALLS * len(self.calls):
                return self.half
            self.calls[shape], self.seconds[shape] = 0, 0.0
            self.graphs[shape] = self._captured(self.half, shape)
            if len(self.graphs) > _GRAPHS_KEPT:
                self.graphs.popitem(last=False)
        elif self.seconds.get(shape, 0) > _COMPILE_AFTER_S and importlib.util.find_spec("triton"):
            del self.seconds[shape]
            self.graphs[shape] = self._captured(torch.compile(self.half, dynamic=False), shape)
        self.graphs.move_to_end(shape)
        return self.graphs[shape]

    def _captured(self, network: Callable[[Tensor], Tensor], shape: tuple) -> Callable[[Tensor], Tensor]:
        pixels = torch.zeros(shape, dtype=torch.uint8, device=self.exact.device)
        graph, side = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        try:
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):  # Kernels are chosen on the first calls, which cannot be captured.
                network(pixels), network(pixels)
            torch.cuda.current_stream().wait_stream(side)
            with torch.cuda.graph(graph):
                logits = network(pixels)
        except RuntimeError as error:  # A network may wait for the host, and a machine may lack a compiler.
            logging.getLogger(__name__).warning("A faster form of this network could not be made: %s", error)
            return self.graphs.get(shape, self.half)

        def replay(batch: Tensor) -> Tensor:
            pixels.copy_(batch)
            graph.replay()
            return logits

        return replay
