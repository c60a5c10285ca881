"""A label for every image of the pool, and how far to trust it."""

from dataclasses import dataclass

import numpy as np

from ..storage.arrays import Arrays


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
