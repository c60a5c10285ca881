"""Given labels that look wrong."""

from dataclasses import dataclass

import numpy as np

from ..matching.matched import Matched

MOST_SUPPORT = 0.05


@dataclass(frozen=True)
class Suspects:
    rows: np.ndarray
    """The most doubtful first."""
    likelier: np.ndarray
    """The class that each seems to be."""


def find_suspects(matched: Matched, given: np.ndarray) -> Suspects:
    rows = np.flatnonzero(given >= 0)
    support = matched.held_out[np.arange(len(rows)), given[rows]]
    order = np.argsort(support, kind="stable")[: (support < MOST_SUPPORT).sum()]
    return Suspects(rows[order], matched.held_out[order].argmax(axis=1))
