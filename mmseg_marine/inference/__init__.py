"""Loading a model and running it."""

from .. import compat  # noqa: F401
