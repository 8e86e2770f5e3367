"""Marine segmentation for MMSegmentation.

Importing the package is quick: it imports neither torch nor MMSeg. Its parts are registered at the moment that MMSeg
is imported, or at once if it already is.
"""

from __future__ import annotations

import importlib
from pathlib import Path
from typing import TYPE_CHECKING

from . import import_hook
from .errors import UserError

__all__ = [
    "Camera",
    "IncompleteSurvey",
    "Model",
    "UserError",
    "check",
    "compare",
    "evaluate",
    "export",
    "load",
    "survey",
    "train",
]

if TYPE_CHECKING:
    from .comparison.job import compare
    from .datasets.checking import check
    from .evaluation.job import evaluate
    from .inference.export import export
    from .prediction.model import Model
    from .sonar.job import survey
    from .sonar.results import IncompleteSurvey
    from .surface.camera import Camera
    from .training.job import train
else:
    _HOMES = {
        "Camera": ".surface.camera",
        "IncompleteSurvey": ".sonar.results",
        "Model": ".prediction.model",
        "check": ".datasets.checking",
        "compare": ".comparison.job",
        "evaluate": ".evaluation.job",
        "export": ".inference.export",
        "survey": ".sonar.job",
        "train": ".training.job",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(_HOMES[name], __name__), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


def load(model: str | Path = "water", device: str | None = None, engine: str | None = None) -> Model:
    """Open a model, on the fastest engine that this machine has.

    Args:
        model: A ready model's name (`water`, `water-lite` or `wreck`), a run folder, a checkpoint, a packed file or
            an export.
        device: `cpu`, `cuda` or `cuda:N`. By default a GPU, if there is one that works.
        engine: `openvino`, `openvino-fp32`, `onnxruntime`, `cuda` or `torch`, in place of the automatic choice.

    Returns:
        The model, whose `predict` takes pictures and whose `stream` takes video.

    Example:
        >>> result = mmseg_marine.load("water-lite").predict("photo.jpg")
        >>> result.mask, result.waterline, result.obstacles
    """
    from .inference.segmenter import Segmenter
    from .prediction.model import Model

    return Model(Segmenter.load(model, device, engine))


import_hook.install()
