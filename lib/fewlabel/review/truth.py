"""True classes that no other stage has seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..inputs.answers import UNLABELLED, UNSURE


@dataclass(frozen=True)
class Truth:
    rows: np.ndarray
    labels: np.ndarray
    """A class that the model lacks has a negative number of its own. Its images are strangers."""
    near_copies: Mapping[int, int] = field(default_factory=dict)
    """The rows that are left out for repeating a pool image, each with that image's row."""

    @classmethod
    def named(cls, rows: np.ndarray, names: Sequence[str], classes: Sequence[str]) -> "Truth":
        number = {name: index for index, name in enumerate(classes)}
        number |= {name: -index for index, name in enumerate(sorted(set(names).difference(classes)), 1)}
        return cls(rows, np.array([number[name] for name in names], np.int64))

    @classmethod
    def none(cls) -> "Truth":
        return cls(np.empty(0, np.int64), np.empty(0, np.int64))

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, kept: np.ndarray) -> "Truth":
        return Truth(self.rows[kept], self.labels[kept], self.near_copies)

    def without(self, near_copies: Mapping[int, int]) -> "Truth":
        kept = ~np.isin(self.rows, list(near_copies))
        return Truth(self.rows[kept], self.labels[kept], near_copies)

    def hidden(self, given: np.ndarray) -> "Truth":
        return self.where(np.isin(given[self.rows], (UNLABELLED, UNSURE)))

    @property
    def known(self) -> "Truth":
        """Without the strangers, for which no label is right."""
        return self.where(self.labels >= 0)

    def right(self, labels: np.ndarray) -> np.ndarray:
        """Given a label for every image, whether each of `rows` has its true one."""
        return labels[self.rows] == self.labels
