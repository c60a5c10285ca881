"""The answers that are scored, beside the guesses for the same images."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..inputs.answers import NO_CLASS
from .guesses import Guesses


@dataclass(frozen=True, repr=False, eq=False)
class Sample:
    guesses: Guesses
    rows: np.ndarray
    answers: np.ndarray
    """An index into `classes`; `NO_CLASS`; or `UNSURE`, also for an image that was skipped."""
    classes: list[str]
    """The model's, and then any that only the answers name."""

    @cached_property
    def judged(self) -> np.ndarray:
        return (self.answers >= 0) | (self.answers == NO_CLASS)

    @cached_property
    def right(self) -> np.ndarray:
        """The label is the answer, or the image was flagged as unknown and is of none of the model's classes."""
        stranger = (self.answers == NO_CLASS) | (self.answers >= len(self.guesses.classes))
        return (self.answers == self.guesses.labels[self.rows]) | (stranger & self.guesses.unknown[self.rows])
