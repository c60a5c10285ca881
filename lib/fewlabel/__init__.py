"""A label for every image, and a model, from a handful of labels."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .errors import UserError
    from .model.model import Model
    from .pipeline.estimator import FewLabelClassifier
    from .pipeline.pool import Pool
    from .pipeline.result import Result

__all__ = ["FewLabelClassifier", "Model", "Pool", "Result", "UserError"]
_HOMES = {
    "FewLabelClassifier": ".pipeline.estimator",
    "Model": ".model.model",
    "Pool": ".pipeline.pool",
    "Result": ".pipeline.result",
    "UserError": ".errors",
}

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


def __getattr__(name: str) -> Any:
    """Import on first use: torch takes seconds, and some stages must not load it."""
    if name not in _HOMES:
        raise AttributeError(f"module 'fewlabel' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
