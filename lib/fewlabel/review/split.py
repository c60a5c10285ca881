"""The pool or the test set, and what each stage made of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..model.answers import Answers
from .truth import Truth


@dataclass(frozen=True)
class Split:
    names: list[str]
    pixels: np.ndarray
    truth: Truth
    earlier: dict[str, np.ndarray]
    """Every image's label after `match`; and where they can be scored, by the plain probe and after `dam`."""
    answers: Answers

    @cached_property
    def labels(self) -> np.ndarray:
        return self.answers.probabilities.argmax(axis=1)

    @cached_property
    def confidence(self) -> np.ndarray:
        return self.answers.probabilities.max(axis=1)

    @property
    def by_stage(self) -> dict[str, np.ndarray]:
        return self.earlier | {"dymatch": self.labels}

    def accuracy(self, stage: str = "dymatch") -> float:
        known = self.truth.known
        return float(known.right(self.by_stage[stage]).mean()) if known and stage in self.by_stage else np.nan
