"""What a result says of each image, which is what a check puts to the test."""

import hashlib
import heapq
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..inputs.answers import NO_CLASS, NO_CLASS_WORD, NOT_CLASSES, UNLABELLED, UNSURE

PLACES = 4
"""Of a confidence in a predictions file."""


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

    @classmethod
    def of(
        cls,
        paths: Sequence[str],
        classes: Sequence[str],
        labels: np.ndarray,
        confidences: np.ndarray,
        unknown: np.ndarray,
        given: np.ndarray,
    ) -> "Guesses":
        """From a model's answers. What a person said stands, even if it looks wrong."""
        named, rejected = given >= 0, given == NO_CLASS
        labels, confidences = np.where(named, given, labels), np.where(named | rejected, 1, confidences)
        return cls(paths, classes, labels, confidences, (unknown & ~named) | rejected, given)

    @cached_property
    def open(self) -> np.ndarray:
        """Whether a person is yet to see the image. Samples are drawn from these."""
        return self.given == UNLABELLED

    @cached_property
    def unsure(self) -> np.ndarray:
        """Whether a person gave up on it. Its guess stands, and can't be checked."""
        return self.given == UNSURE

    @cached_property
    def said(self) -> np.ndarray:
        """Whether a person gave its class, or said that it has none."""
        return ~self.open & ~self.unsure

    @cached_property
    def words(self) -> list[str]:
        """Each image's label, as a predictions file has it."""
        return label_words(self.classes, self.labels, self.given)

    @cached_property
    def rounded_confidences(self) -> np.ndarray:
        """In units of the last place."""
        return np.round(self.confidences.astype(np.float64) * 10**PLACES)

    def answered(self, answers: Mapping[str, str]) -> "Guesses":
        """With a person's answers in the place of guesses. A label that was given stands, and new classes come last."""
        classes, given = list(self.classes), self.given.copy()
        codes = {name.casefold(): code for code, name in enumerate(classes)} | NOT_CLASSES
        for row in np.flatnonzero(self.open).tolist() if answers else ():
            if word := answers.get(self.paths[row]):
                given[row] = codes.setdefault(word.casefold(), len(classes))
                classes += [word] * int(given[row] == len(classes))
        return Guesses.of(self.paths, classes, self.labels, self.confidences, self.unknown, given)

    @cached_property
    def digest(self) -> str:
        """Of all that a verdict depends on. Confidence counts to four places, as in a predictions file."""
        guessed = ~self.said
        digest = hashlib.sha256(json.dumps([[str(path) for path in self.paths], list(self.classes)]).encode())
        confidences = self.rounded_confidences
        for column in (self.given, self.labels[guessed], confidences[guessed], self.unknown[guessed]):
            digest.update(column.astype("<i8").tobytes())
        return digest.hexdigest()

    def draw(self, count: int, seed: int) -> np.ndarray:
        """The first open rows in an order that only the seed and the paths decide."""

        def lot(row: int) -> bytes:
            return hashlib.sha256(json.dumps([seed, str(self.paths[row])]).encode()).digest()

        return np.array(heapq.nsmallest(count, np.flatnonzero(self.open).tolist(), key=lot), np.int64)


def label_words(classes: Sequence[str], labels: np.ndarray, given: np.ndarray) -> list[str]:
    """The given class or `(none)`, and otherwise the guess."""
    words = [*classes, NO_CLASS_WORD]
    return [words[code] for code in np.select([given >= 0, given == NO_CLASS], [given, len(classes)], labels).tolist()]
