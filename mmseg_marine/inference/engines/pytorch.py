"""PyTorch, plain or tuned for a GPU."""

from __future__ import annotations

import copy
import logging
import threading
from collections import Counter, OrderedDict
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from ...errors import UserError, gist
from . import agree

_GRAPHS_KEPT = 4
_CAPTURE_AFTER_CALLS = 3
# PyTorch allows one capture at a time in a process, whichever engines and GPUs they are for.
_capturing = threading.Lock()


class TorchEngine:
    name = "torch fp32"

    def __init__(self, network: nn.Module, device: torch.device) -> None:
        self.device = device
        self.network = network.to(device).to(memory_format=torch.channels_last)
        self.batch_pixels = 2**21 if device.type == "cuda" else 1  # On a CPU a batch is no faster.

    @torch.inference_mode()
    def __call__(self, batch: np.ndarray) -> np.ndarray:
        return _run(self.network, batch, self.device)


class CudaEngine:
    """Half precision. A size that recurs is replayed as a CUDA graph, which takes a few passes to make.

    Nothing is compiled, as that would stall a live feed.
    """

    name = "cuda fp16"

    def __init__(self, network: nn.Module, device: torch.device) -> None:
        self.device, self.exact = device, TorchEngine(network, device)
        self.half = copy.deepcopy(self.exact.network).half()
        self.batch_pixels = self.exact.batch_pixels
        self.calls: Counter[tuple] = Counter()
        self.graphs: OrderedDict[tuple, Callable[[Tensor], Tensor]] = OrderedDict()
        self.can_capture = True
        self.lock = threading.Lock()

    def __call__(self, batch: np.ndarray) -> np.ndarray:
        logits = self.in_half_precision(batch)
        return logits if np.isfinite(logits).all() else self.exact(batch)  # Half precision ends at 65,504.

    @torch.no_grad()
    def in_half_precision(self, batch: np.ndarray) -> np.ndarray:
        with self.lock, torch.cuda.device(self.device):
            if batch.shape in self.graphs:
                self.graphs.move_to_end(batch.shape)
                return _run(self.graphs[batch.shape], batch, self.device)
            logits = _run(self.half, batch, self.device)
            self.calls[batch.shape] += 1
            # The bar rises with the sizes seen, or many sizes in turn would evict each other's graphs.
            recurs = self.calls[batch.shape] >= _CAPTURE_AFTER_CALLS * len(self.calls)
            if self.can_capture and recurs and np.isfinite(logits).all():
                self._add_graph(batch, logits)
            return logits

    def _add_graph(self, batch: np.ndarray, logits: np.ndarray) -> None:
        """The graph is kept only if it gives these logits again."""
        try:
            replay = self._captured(batch)
            if not agree(_run(replay, batch, self.device), logits):
                raise RuntimeError("its replay gives other results")
        except (RuntimeError, UserError) as error:  # A network may wait for the host, or the card may be full.
            self.can_capture = False
            logging.getLogger(__name__).warning("Running without CUDA graphs, a little more slowly: %s.", gist(error))
            return
        self.calls[batch.shape], self.graphs[batch.shape] = 0, replay
        if len(self.graphs) > _GRAPHS_KEPT:
            self.graphs.popitem(last=False)

    def _captured(self, batch: np.ndarray) -> Callable[[Tensor], Tensor]:
        # On other pixels than the batch's, so that a replay which does nothing is noticed.
        pixels = torch.tensor(batch ^ 128, device=self.device)
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream(self.device)
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):  # A stream's first pass chooses kernels, and cannot be captured.
            self.half(pixels)
        torch.cuda.current_stream().wait_stream(stream)
        # The default stream for captures belongs to the first GPU that made one, and the default mode would make
        # other threads' CUDA calls fail.
        with _capturing, torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            logits = self.half(pixels)

        def replay(given: Tensor) -> Tensor:
            pixels.copy_(given)
            graph.replay()
            return logits

        return replay


def _run(network: Callable[[Tensor], Tensor], batch: np.ndarray, device: torch.device) -> np.ndarray:
    try:
        return network(torch.tensor(batch, device=device)).contiguous().cpu().numpy()
    except torch.cuda.OutOfMemoryError as error:
        raise UserError(f"The GPU ({device}) ran out of memory. Free some, or use `--device cpu`.") from error
