"""A label for every image of the pool, and how far to trust it."""

from dataclasses import dataclass

import numpy as np

from ..storage.arrays import Arrays

UNKNOWN_FROM = 1.0
"""The strangeness at which an image is taken to be of no known class."""


@dataclass(frozen=True)
class Matched(Arrays):
    logits: np.ndarray
    sizes: np.ndarray
    """Each class's estimated share of the pool."""
    strangeness: np.ndarray
    neighbours: np.ndarray
    """Each image's nearest images in the embedding."""
    held_out: np.ndarray
    """For each labelled image, in row order, the class probabilities from a run that was not told its label."""

    @property
    def unknown(self) -> np.ndarray:
        return self.strangeness > UNKNOWN_FROM
