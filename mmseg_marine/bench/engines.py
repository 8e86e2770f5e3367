"""Timing models on each engine and on MMSeg's own path, from an array in memory to a full-size mask."""

from __future__ import annotations

import multiprocessing
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..errors import UserError, is_installed, require
from ..inference.engines.exported import SUFFIXES
from ..inference.run_folder import model_file
from ..inference.segmenter import working_size
from ..training.catalog import is_config, load_config
from ..training.memory import peak_memory_mb
from .worker import STOCK, STOCK_NAME, measure, prepare, quantize

INT8 = "openvino-int8"
_LARGEST_PIXELS = 10**8
_ROUNDS = 3


@dataclass
class Timing:
    """`speedup` is against the model's own stock path, and `against_first` against the first model's.

    `against_first_on_engine` is against the first model on the same engine, and so compares the networks alone.
    """

    model: str
    engine: str
    width: int
    height: int
    parameters: int | None
    gmac: float | None
    weight_mb: float
    median_ms: float
    p95_ms: float
    images_per_second: float
    peak_memory_mb: float
    calls: int
    speedup: float | None = None
    against_first: float | None = None
    against_first_on_engine: float | None = None


def available_engines() -> list[str]:
    if torch.cuda.is_available():
        return [STOCK, "torch", "cuda"]
    graphs = ("onnxruntime", "openvino-fp32", "openvino")
    return [STOCK, "torch", *(engine for engine in graphs if is_installed(engine.partition("-")[0]))]


def time_models(
    models: Sequence[str], sizes: Sequence[tuple[int, int]], engines: Sequence[str], seconds: float
) -> Iterator[Timing]:
    if any(width * height > _LARGEST_PIXELS for width, height in sizes):
        raise UserError(f"The largest size is {_LARGEST_PIXELS // 10**6} million pixels.")
    if sys.platform == "win32":
        require("psutil", "Measuring memory")
    first: list[Timing] = []
    first_stock: list[Timing] = []  # An export has no stock path.
    with tempfile.TemporaryDirectory() as scratch:
        paths = [_stored(model, Path(scratch, f"{number}.pth")) for number, model in enumerate(models)]
        for model, path in zip(models, paths, strict=True):
            # Random weights are of no use in the real cache.
            cache = scratch if is_config(model) else None
            try:
                rows = list(_time_model(model, path, sizes, engines, seconds, cache))
            except BrokenProcessPool:
                raise UserError(f"Timing {model} was killed, as when memory runs out. Try a smaller --size.") from None
            first = first or rows
            first_stock = first_stock or [row for row in rows if row.engine == STOCK_NAME]
            for row in rows:
                row.speedup = _speedup(row, rows, STOCK_NAME)
                row.against_first = _speedup(row, first_stock, STOCK_NAME)
                row.against_first_on_engine = _speedup(row, first, row.engine)
                yield row


def _speedup(row: Timing, references: Sequence[Timing], engine: str) -> float | None:
    for reference in references:
        if (reference.engine, reference.width, reference.height) == (engine, row.width, row.height):
            return reference.median_ms / row.median_ms
    return None


def network_costs(path: Path, size: tuple[int, int]) -> tuple[int | None, float | None, float]:
    """Parameters, GMAC for an image of this size, and megabytes of weights in the precision that they load in."""
    if path.suffix in SUFFIXES:
        return None, None, path.with_suffix(".bin" if path.suffix == ".xml" else path.suffix).stat().st_size / 1e6
    from ..inference.stored import read_model
    from .networks import count_operations

    segmentor, description = read_model(path)
    width, height = working_size(*size, description["resize"]) if description["resize"] else size
    parameters, operations = count_operations(segmentor, height, width)
    return parameters, operations / 1e9, 4 * parameters / 1e6


def _time_model(
    model: str, path: Path, sizes: Sequence[tuple[int, int]], engines: Sequence[str], seconds: float, cache: str | None
) -> Iterator[Timing]:
    """Each engine has a process, for its peak memory. They take turns, so that a busy moment slows all alike."""
    if path.suffix in SUFFIXES:
        runnable = ("openvino", "onnxruntime") if path.suffix == ".onnx" else ("openvino",)
        engines = [engine for engine in engines if engine in runnable] or ["openvino"]
    with ExitStack() as stack:
        spawn = multiprocessing.get_context("spawn")
        runs = {engine: (path, engine, cache) for engine in engines}
        with ProcessPoolExecutor(1, spawn) as converter:  # So that converting does not count as peak memory.
            for engine in engines:
                if engine == INT8:
                    file = Path(stack.enter_context(tempfile.TemporaryDirectory()), "int8.xml")
                    converter.submit(quantize, path, file).result()
                    runs[engine] = file, "openvino", cache
                elif engine.startswith(("openvino", "onnx")):
                    converter.submit(prepare, *runs[engine]).result()
        workers = {engine: stack.enter_context(ProcessPoolExecutor(1, spawn)) for engine in engines}
        starting = {engine: worker.submit(prepare, *runs[engine]) for engine, worker in workers.items()}
        names = {engine: started.result() for engine, started in starting.items()}
        for size in sorted(sizes, key=np.prod):
            times: dict[str, list[float]] = {engine: [] for engine in engines}
            for turn in range(_ROUNDS):
                for engine, worker in workers.items():
                    if sum(times[engine]) < 5e3 * seconds:
                        times[engine] += worker.submit(measure, size, seconds / _ROUNDS, not turn).result()
            parameters, gmac, weight_mb = network_costs(path, size)
            for engine, ms in times.items():
                middle, slow = np.percentile(ms, [50, 95]).tolist()
                peak: Any = workers[engine].submit(peak_memory_mb).result()
                on_disk = runs[engine][0].with_suffix(".bin").stat().st_size / 1e6 if engine == INT8 else weight_mb
                speeds = middle, slow, 1e3 * len(ms) / sum(ms)
                yield Timing(model, names[engine], *size, parameters, gmac, on_disk, *speeds, peak, len(ms))


def _stored(model: str, scratch: Path) -> Path:
    """A config becomes a checkpoint with random weights, which take as long as trained ones."""
    if not is_config(model):
        return model_file(model)
    from ..inference.description import DESCRIPTION_KEY, describe
    from .networks import build_segmentor

    cfg = load_config(model)
    segmentor = build_segmentor(cfg)
    description = describe(cfg, dict(classes=[str(index) for index in range(segmentor.num_classes)]))
    torch.save({"meta": {DESCRIPTION_KEY: description}, "state_dict": segmentor.state_dict()}, scratch)
    return scratch
