"""A view from a second model, which has seen only some of the images."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .. import constants
from ..storage.arrays import Arrays


@dataclass(frozen=True)
class PartialView(Arrays):
    """For an image that was not seen, a ridge regression from the backbone's views stands in."""

    rows: np.ndarray
    """Those that were seen, in rising order."""
    values: np.ndarray
    regression: np.ndarray
    """Its last row is the intercept."""

    @classmethod
    def fit(cls, backbone: np.ndarray, rows: np.ndarray, values: np.ndarray) -> Self:
        from sklearn.linear_model import Ridge

        rows, first = np.unique(rows, return_index=True)
        inputs, values = backbone[rows], values[first]
        spread = inputs.std(axis=0) + 1e-6  # Views differ in scale.
        ridge = Ridge(constants.VIEW_PENALTY * len(spread)).fit(inputs / spread, values)
        weights = ridge.coef_.reshape(-1, len(spread)) / spread
        return cls(rows, values, np.vstack([weights.T, ridge.intercept_]).astype(np.float32))

    def completed(self, rows: np.ndarray, backbone: np.ndarray) -> np.ndarray:
        """For any rows, given the backbone's features of them."""
        view = backbone @ self.regression[:-1] + self.regression[-1]
        places = np.searchsorted(self.rows, rows).clip(max=len(self.rows) - 1)
        seen = self.rows[places] == rows
        view[seen] = self.values[places[seen]]
        return view

    def projected(self, backbone: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """Every row's product with the columns of `directions`, without completing the view."""
        weights = self.regression @ directions
        products = backbone @ weights[:-1] + weights[-1]
        products[self.rows] = self.values @ directions
        return products
