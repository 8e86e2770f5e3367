"""Marine segmentation for MMSegmentation. Importing the package registers all of its parts."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from .errors import UserError

if TYPE_CHECKING:
    from .prediction.model import Model

__all__ = ["UserError", "load"]

# The command line registers on demand, so that `check` and `--help` do not wait for torch.
if Path(sys.argv[0] if sys.argv else "").stem != "mmseg-marine":
    from . import registration  # noqa: F401


def load(model: str | Path = "water", device: str | None = None, engine: str | None = None) -> Model:
    """A ready model by name, a run folder, a checkpoint, a packed file or an export, on the fastest engine here."""
    from .inference.segmenter import Segmenter
    from .prediction.model import Model

    return Model(Segmenter.load(model, device, engine))
