"""Given labels that are worth a second look."""

from dataclasses import dataclass

import numpy as np

LEAST_SUPPORT = 0.1


@dataclass(frozen=True)
class Suspects:
    rows: np.ndarray
    """The most doubtful first."""
    likelier: np.ndarray
    """The class that each seems to be."""
    checked: bool
    """False if no label could be hidden, so that each merely vouches for itself."""


def find_suspects(held_out: np.ndarray, given: np.ndarray) -> Suspects:
    """The labels that runs which were not told them find far less likely than a guess."""
    rows = np.flatnonzero(given >= 0)
    support = held_out[np.arange(len(rows)), given[rows]]
    doubted = np.argsort(support, kind="stable")[: (support < LEAST_SUPPORT / held_out.shape[1]).sum()]
    checked = bool(np.count_nonzero(held_out) > len(rows))
    return Suspects(rows[doubted], held_out[doubted].argmax(axis=1), checked)
