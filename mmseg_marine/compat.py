"""What makes MMSeg 1.2 run on today's Python and torch. `import_hook` applies it as each package is imported."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import pkgutil
import sys
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable
from types import ModuleType
from typing import Any, NoReturn


def adapt_mmengine() -> None:
    _find_packages_without_pkg_resources()
    if not hasattr(pkgutil, "find_loader"):  # Python 3.14 dropped it. mmengine and mmcv look for operators with it.
        vars(pkgutil)["find_loader"] = _find_loader


def adapt_mmseg() -> None:
    """To be called before `mmseg.models` is imported."""
    _stand_in_for_compiled_operators()
    _allow_mmengine_checkpoints()
    # Building a model gives these every time. The first recommends the one-channel path, which is broken.
    warnings.filterwarnings("ignore", message="For binary segmentation, we suggest", module="mmseg")
    warnings.filterwarnings("ignore", message="Default ``avg_non_ignore``", module="mmseg")
    warnings.filterwarnings("ignore", message="In MMCV v1.4.4, we modified", module="mmcv")
    warnings.filterwarnings("ignore", message="``build_loss`` would be deprecated", module="mmseg")


class _MissingOperators(ModuleType):
    """Stands in for `mmcv._ext`, which MMSeg imports although most models never call it."""

    def __getattr__(self, name: str) -> Callable[..., NoReturn]:
        if name.startswith("__"):
            raise AttributeError(name)

        def unavailable(*args: object, **kwargs: object) -> NoReturn:
            # ModuleNotFoundError is what callers that probe for compiled operators catch.
            raise ModuleNotFoundError(f"The operator {name} is not in mmcv-lite. Install the compiled mmcv to use it.")

        return unavailable


def _stand_in_for_compiled_operators() -> None:
    name = "mmcv._ext"
    if name not in sys.modules and importlib.util.find_spec(name) is None:
        sys.modules[name] = _MissingOperators(name)
        sys.modules[name].__spec__ = importlib.machinery.ModuleSpec(name, None)


def _find_loader(name: str) -> object | None:
    spec = importlib.util.find_spec(name)
    return spec.loader if spec else None


def _history_statistic(owner: object, name: str) -> Any:
    """The one use of `getattr` in mmengine's checkpoints. The real one would reach any code."""
    from mmengine.logging import HistoryBuffer

    if owner is not HistoryBuffer or name not in ("min", "max", "mean", "current"):
        raise ValueError(f"A checkpoint may not look up {name!r}.")
    return getattr(HistoryBuffer, name)


def _allow_mmengine_checkpoints() -> None:
    """From 2.6 on, `torch.load` refuses the training log that mmengine stores with the weights."""
    import numpy as np
    import torch
    from mmengine.logging import HistoryBuffer
    from mmengine.utils import digit_version

    if digit_version(torch.__version__)[:2] < (2, 6):
        return
    array_builders = {"_reconstruct": np.empty(0).__reduce__()[0], "scalar": np.float64(0).__reduce__()[0]}
    allowed: list[Any] = [HistoryBuffer, Counter, defaultdict, np.ndarray, np.dtype]
    allowed += [type(np.dtype(code)) for code in "?bhilqBHILQefd"]
    allowed += [(_history_statistic, "builtins.getattr")]
    for module in ("numpy.core.multiarray", "numpy._core.multiarray"):
        allowed += [(builder, f"{module}.{name}") for name, builder in array_builders.items()]
    torch.serialization.add_safe_globals(allowed)


def _find_packages_without_pkg_resources() -> None:
    """`_base_ = ["mmseg::..."]` locates MMSeg with pkg_resources, which setuptools 82 dropped."""
    if importlib.util.find_spec("pkg_resources") is not None:
        return
    from mmengine.config import config, utils

    def installed_path(package: str) -> str:
        modules = {distribution: module for module, distribution in utils.MODULE2PACKAGE.items()}
        spec = importlib.util.find_spec(modules.get(package, package))
        return spec.submodule_search_locations[0] if spec and spec.submodule_search_locations else ""

    config.get_installed_path = installed_path
    config.is_installed = lambda package: bool(installed_path(package))  # type: ignore[attr-defined]


def start_cpu_process_group() -> dict[str, Any]:
    """Join torchrun's group over gloo, as mmengine's own start needs CUDA. Returns the config options for it."""
    import torch

    if "RANK" not in os.environ or torch.cuda.is_available():
        return {}
    if not torch.distributed.is_initialized():
        torch.distributed.init_process_group("gloo")
    return {"model_wrapper_cfg.device_ids": None, "model_wrapper_cfg.broadcast_buffers": False}
