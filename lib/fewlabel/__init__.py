"""A label for every image, and a model, from a handful of labels."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .model.estimator import FewLabelClassifier
    from .model.model import Model

__all__ = ["FewLabelClassifier", "Model"]
_HOMES = {"FewLabelClassifier": ".model.estimator", "Model": ".model.model"}

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


def __getattr__(name: str) -> Any:
    """Import on first use: torch takes seconds, and some stages must not load it."""
    if name not in _HOMES:
        raise AttributeError(f"module 'fewlabel' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
