"""The size and the speed of the network in a config."""

from __future__ import annotations

import time
from collections.abc import Callable
from itertools import chain, islice, repeat
from pathlib import Path

import numpy as np
import torch
from mmengine import Config, ConfigDict
from mmengine.model import revert_sync_batchnorm
from mmengine.registry import init_default_scope
from mmengine.runner import Runner
from mmseg.apis import inference_model
from mmseg.models import EncoderDecoder
from mmseg.registry import MODELS
from torch.utils.flop_counter import FlopCounterMode

from ..inference.run_folder import checkpoint_of
from ..inference.stored import read_model
from ..inference.tiling import TilingPolicy
from ..models.weights import load_weights, read_checkpoint, weights_of

_WARM_UP = 5


def build_segmentor(cfg: Config) -> EncoderDecoder:
    init_default_scope(cfg.get("default_scope", "mmseg"))
    segmentor = revert_sync_batchnorm(MODELS.build(cfg.model))
    segmentor.eval()
    return segmentor


def count_operations(segmentor: EncoderDecoder, height: int, width: int) -> tuple[int, int]:
    """Parameters and multiply-accumulates at test time: with the config's padding, and without an auxiliary head."""
    segmentor.to("meta").eval()
    segmentor.auxiliary_head = None
    divisor = (segmentor.data_preprocessor.test_cfg or {}).get("size_divisor") or 1
    with FlopCounterMode(display=False) as counter:
        segmentor(torch.zeros(1, 3, height + -height % divisor, width + -width % divisor, device="meta"))
    return sum(parameter.numel() for parameter in segmentor.parameters()), counter.get_total_flops() // 2


def stock_predictor(path: Path) -> Callable[[np.ndarray], np.ndarray]:
    """MMSeg's `inference_model` on a stored model, with the resizing and the tiles that our engines use."""
    segmentor, description = read_model(path)
    segmentor = revert_sync_batchnorm(segmentor).to("cuda" if torch.cuda.is_available() else "cpu")
    segmentor.eval()
    init_default_scope("mmseg")
    options = description["resize"]
    resize = (
        [dict(options, type="Resize", scale=tuple(np.broadcast_to(options["scale"], 2).tolist()))] if options else []
    )
    segmentor.cfg = Config(dict(test_pipeline=[dict(type="LoadImageFromFile"), *resize, dict(type="PackSegInputs")]))
    own_mode = ConfigDict({"mode": "whole", **(segmentor.test_cfg or {})})

    def predict(image: np.ndarray) -> np.ndarray:
        tiling = TilingPolicy.of(own_mode, options).tiles_for(*image.shape[:2])
        segmentor.test_cfg = ConfigDict(mode="slide", **tiling) if tiling else own_mode
        return inference_model(segmentor, image).pred_sem_seg.data[0].cpu().numpy()

    return predict


def time_predictions(cfg: Config, checkpoint: Path, images: int) -> list[float]:
    """Seconds for each test image, timed as MMSeg's benchmark does. A small test split is used repeatedly."""
    segmentor, weights = build_segmentor(cfg), weights_of(read_checkpoint(checkpoint_of(checkpoint)))
    load_weights(segmentor, weights, str(checkpoint))
    on_gpu = torch.cuda.is_available()
    segmentor.to("cuda" if on_gpu else "cpu")
    loader = Runner.build_dataloader({**cfg.test_dataloader, "batch_size": 1})

    def now() -> float:
        if on_gpu:
            torch.cuda.synchronize()
        return time.perf_counter()

    seconds = []
    for batch in islice(chain.from_iterable(repeat(loader)), _WARM_UP + images):
        batch = segmentor.data_preprocessor(batch, False)
        start = now()
        with torch.no_grad():
            segmentor(batch["inputs"], batch["data_samples"], mode="predict")
        seconds.append(now() - start)
    return seconds[_WARM_UP:]
