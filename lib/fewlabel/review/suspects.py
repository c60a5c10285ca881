"""Given labels that look wrong."""

from dataclasses import dataclass

import numpy as np

from ..matching.matched import Matched

LEAST_SUPPORT = 0.1
"""As a share of chance, since among many classes even a right label is often given little."""


@dataclass(frozen=True)
class Suspects:
    rows: np.ndarray
    """The most doubtful first."""
    likelier: np.ndarray
    """The class that each seems to be."""
    checked: bool
    """False if matching hid no label, so that each merely vouches for itself."""


def find_suspects(matched: Matched, given: np.ndarray) -> Suspects:
    """The labels that runs which were not told them find far less likely than a guess."""
    rows = np.flatnonzero(given >= 0)
    support = matched.held_out[np.arange(len(rows)), given[rows]]
    doubted = np.argsort(support, kind="stable")[: (support < LEAST_SUPPORT / matched.held_out.shape[1]).sum()]
    checked = bool(np.count_nonzero(matched.held_out) > len(rows))
    return Suspects(rows[doubted], matched.held_out[doubted].argmax(axis=1), checked)
