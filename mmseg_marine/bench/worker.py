"""What runs in each engine's own process. It imports no more than that engine needs, so its peak memory is a user's."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..inference.segmenter import Segmenter
from ..prediction.model import Model
from ..simulation.surface import surface_scene

STOCK, STOCK_NAME = "stock", "stock fp32"
_prepared: dict[str, Callable[[np.ndarray], Any]] = {}


def latencies(predict: Callable[[np.ndarray], Any], image: np.ndarray, seconds: float) -> list[float]:
    """Milliseconds for each call, for at least one call."""
    stamps = [time.perf_counter()]
    while len(stamps) < 2 or stamps[-1] - stamps[0] < seconds:
        predict(image)
        stamps.append(time.perf_counter())
    return (1e3 * np.diff(stamps)).tolist()


def prepare(path: Path, engine: str, cache: str | None) -> str:
    """Opens the model for `measure`, and returns the engine's full name."""
    if cache:
        os.environ["XDG_CACHE_HOME"] = cache
    if engine == STOCK:
        from .networks import stock_predictor

        _prepared["predict"] = stock_predictor(path)
        return STOCK_NAME
    model = Model(Segmenter.load(path, engine=engine))
    _prepared["predict"] = lambda image: model.predict(image).mask
    return model.engine


def measure(size: tuple[int, int], seconds: float, warm_up: bool) -> list[float]:
    image = cv2.resize(surface_scene(np.random.default_rng(0), 512, 384)[0], size)
    if warm_up:
        latencies(_prepared["predict"], image[:2048, :2048], seconds / 2)
    return latencies(_prepared["predict"], image, seconds)


def quantize(path: Path, out: Path) -> None:
    """Calibrated on generated scenes and never checked, so it is good for timing only."""
    from ..inference.engines.choosing import read_network
    from ..inference.export_files import write_graph

    network, facts = read_network(path)
    scenes = [surface_scene(np.random.default_rng(seed), 256, 256)[0] for seed in range(2)]
    write_graph(network, facts, out, scenes)
