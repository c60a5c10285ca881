"""What a result says of each image, which is what a check puts to the test."""

import hashlib
import heapq
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..inputs.answers import UNLABELLED, UNSURE


@dataclass(frozen=True, repr=False, eq=False)
class Guesses:
    """One entry for each distinct image."""

    paths: Sequence[str]
    classes: Sequence[str]
    labels: np.ndarray
    """Indices into `classes`."""
    confidences: np.ndarray
    unknown: np.ndarray
    given: np.ndarray
    """An index into `classes`, or one of the codes in `inputs.answers`."""

    @cached_property
    def open(self) -> np.ndarray:
        """Whether a person is yet to see the image. Samples are drawn from these."""
        return self.given == UNLABELLED

    @cached_property
    def unsure(self) -> np.ndarray:
        """Whether a person gave up on it. Its guess stands, and can't be checked."""
        return self.given == UNSURE

    @cached_property
    def digest(self) -> str:
        """Of all that a verdict depends on. Confidence counts to four places, as in a predictions file."""
        guessed = self.open | self.unsure
        digest = hashlib.sha256(json.dumps([[str(path) for path in self.paths], list(self.classes)]).encode())
        confidences = np.round(self.confidences.astype(np.float64) * 10_000)
        for column in (self.given, self.labels[guessed], confidences[guessed], self.unknown[guessed]):
            digest.update(column.astype("<i8").tobytes())
        return digest.hexdigest()

    def draw(self, count: int, seed: int) -> np.ndarray:
        """The first open rows in an order that only the seed and the paths decide."""

        def lot(row: int) -> bytes:
            return hashlib.sha256(json.dumps([seed, str(self.paths[row])]).encode()).digest()

        return np.array(heapq.nsmallest(count, np.flatnonzero(self.open).tolist(), key=lot), np.int64)
