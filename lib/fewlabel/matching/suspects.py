"""Given labels that are worth a second look."""

from dataclasses import dataclass

import numpy as np

from .. import constants


@dataclass(frozen=True)
class Suspects:
    rows: np.ndarray
    """The most doubtful first."""
    likelier: np.ndarray
    """The class that each seems to be."""
    checked: bool
    """False if no label could be hidden, so that each merely vouches for itself."""


def find_suspects(held_out: np.ndarray, given: np.ndarray) -> Suspects:
    """The labels that runs which were not told them find far less likely than another class."""
    rows = np.flatnonzero(given >= 0)
    support = held_out[np.arange(len(rows)), given[rows]] / held_out.max(axis=1)
    doubted = np.argsort(support, kind="stable")[: (support < constants.SUSPECT_ODDS).sum()]
    checked = bool(np.count_nonzero(held_out) > len(rows))
    return Suspects(rows[doubted], held_out[doubted].argmax(axis=1), checked)
