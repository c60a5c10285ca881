"""What DAM says of each image, before any class has a name."""

from dataclasses import dataclass

import numpy as np

from ..storage.arrays import Arrays


@dataclass(frozen=True)
class PseudoLabels(Arrays):
    cluster: np.ndarray
    confidence: np.ndarray
    domain: np.ndarray
