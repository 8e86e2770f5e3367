"""Importing this module fills MMSeg's registries. `import_hook` does so when MMSeg is imported."""

from . import models  # noqa: F401
from .datasets import folder_dataset, joint, named, sampler, stock_apis  # noqa: F401
from .datasets.transforms import (  # noqa: F401
    camera,
    floating,
    geometry,
    intrusions,
    loading,
    mosaic,
    photometric,
    sonar_display,
    target_size,
    weather,
)
from .metrics import metric  # noqa: F401
from .training import hooks, loop, model_labelled, optimizer  # noqa: F401
