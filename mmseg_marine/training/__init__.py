"""Training through mmengine's Runner: its loop and hooks, and fitting a config to a folder."""

from .. import compat  # noqa: F401
