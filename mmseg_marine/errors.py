"""The error that users are meant to read."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from types import ModuleType


class UserError(ValueError):
    """A mistake in the input. The message names the file, the cause and the fix."""


def abridge(items: Sequence[object], limit: int = 3) -> str:
    shown = ", ".join(map(str, items[:limit]))
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit} more"


def require(module: str, purpose: str) -> ModuleType:
    """Import a dependency that a `pip install --no-deps` deployment may lack."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        package = module.partition(".")[0]
        raise UserError(f"{purpose} needs {package}. Run `pip install {package}`.") from error
