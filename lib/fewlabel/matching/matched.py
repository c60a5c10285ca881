"""A label for every image of the pool, and how far to trust it."""

from dataclasses import dataclass, field

import numpy as np

from ..storage.arrays import Arrays
from .estimate import Estimate
from .suspects import Suspects, find_suspects


@dataclass(frozen=True)
class Matched(Arrays):
    logits: np.ndarray
    accuracy: np.ndarray
    """One number: the estimated share of right labels."""
    sizes: np.ndarray
    """Each class's estimated share of the pool."""
    unknown: np.ndarray
    neighbours: np.ndarray
    """Each image's nearest images in the embedding."""
    held_out: np.ndarray
    """For each labelled image, in row order, its class probabilities in runs that were not told its label."""
    accuracy_range: np.ndarray = field(default_factory=lambda: np.full(2, np.nan))
    """Files of format 1 have none."""

    @property
    def estimate(self) -> Estimate:
        low, high = self.accuracy_range.tolist()
        return Estimate(float(self.accuracy), low, high, 1 / self.held_out.shape[1])

    @property
    def metrics(self) -> dict[str, float]:
        estimate = self.estimate
        expected = {
            "expected_accuracy": estimate.accuracy,
            "expected_low": estimate.low,
            "expected_high": estimate.high,
        }
        return (expected if len(self.held_out) else {}) | {"unknown": int(self.unknown.sum())}

    def suspects(self, given: np.ndarray) -> Suspects:
        return find_suspects(self.held_out, given)
