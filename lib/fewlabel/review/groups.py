"""The groups of images that no label reaches, as a result shows them."""

import numpy as np

from ..inputs.answers import UNLABELLED
from .coverage import Coverage, Group

MOST_GROUPS = 6


def unreached_groups(embedding: np.ndarray, given: np.ndarray) -> list[Group] | None:
    """The largest first. None if there are no labels to be near."""
    if not len(taken := np.flatnonzero(given != UNLABELLED)):
        return None
    return Coverage(embedding, taken, 2 * MOST_GROUPS, 0).unreached(MOST_GROUPS) if len(taken) < len(given) else []
