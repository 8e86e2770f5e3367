"""From the name of a model to a `Segmenter`."""

from __future__ import annotations

from pathlib import Path

from ..models.weights import check_fit, read_checkpoint, weights_of
from ..run_folder import checkpoint_of
from .description import build_network, description_in
from .segmenter import Segmenter


def load_segmenter(model: str | Path, device: str | None = None) -> Segmenter:
    path = checkpoint_of(Path(model))
    checkpoint = read_checkpoint(path)
    description, weights = description_in(checkpoint, str(path)), weights_of(checkpoint)
    segmentor = build_network(description, str(path))
    check_fit(segmentor, weights, str(path))
    segmentor.load_state_dict(weights, strict=False)
    return Segmenter(segmentor, description, device)
