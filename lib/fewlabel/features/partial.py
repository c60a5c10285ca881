"""A view from a second model, which has seen only some of the images."""

import numpy as np

from .. import constants
from ..errors import UserError
from ..storage.arrays import pieces
from .views import Features


def with_partial_view(features: Features, name: str, rows: np.ndarray, values: np.ndarray) -> Features:
    """Add a view that is known for `rows`. For other images a ridge regression from the backbone's views stands in."""
    if name in features.widths:
        raise UserError(f"There is already a view called {name!r}.")
    if values.ndim != 2 or len(values) != len(rows) or len(rows) < 2 or not np.isfinite(values).all():
        raise UserError(f"The view {name!r} needs one finite vector for each of its images, and at least two images.")
    earlier = (
        np.zeros((features.values.shape[1] + 1, 0), np.float32) if features.regression is None else features.regression
    )
    backbone = features.values[:, : len(earlier) - 1]
    regression = _ridge(backbone[rows].astype(np.float64), values.astype(np.float64)).astype(np.float32)
    view = np.concatenate([backbone[piece] @ regression[:-1] + regression[-1] for piece in pieces(len(features), 8192)])
    view[rows] = values
    widths = features.widths | {name: values.shape[1]}
    return Features(np.hstack([features.values, view]), widths, np.hstack([earlier, regression]))


def _ridge(inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The weights, with the intercept as their last row. The inputs are standardised, as views differ in scale."""
    mean, spread = inputs.mean(axis=0), inputs.std(axis=0) + 1e-6
    standard = (inputs - mean) / spread
    gram = standard.T @ standard + constants.RIDGE_PENALTY * len(mean) * np.eye(len(mean))
    weights = np.linalg.solve(gram, standard.T @ targets) / spread[:, None]
    return np.vstack([weights, targets.mean(axis=0) - mean @ weights])
