"""What the answers to a check prove, with 95% confidence."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import cached_property
from math import ceil, floor
from typing import Any

import numpy as np

from .bounds import least, most_at_any_time
from .classes import Estimate, precisions, recalls, shares
from .guesses import Guesses
from .sample import Sample
from .threshold import Threshold, threshold

LOW_RISK, HIGH_RISK = 0.04, 0.01
"""That the accuracy lies under its interval, and over it. The lower end is the one that people act on."""


class Verdict:
    """An image that was skipped or `(unsure)` counts as wrong, except towards an interval's other end."""

    def __init__(self, sample: Sample, seed: int, answers: dict[str, str]) -> None:
        self._sample, self.guesses, self.seed = sample, sample.guesses, seed
        self.answers = answers
        """All of them by path, scored or not, fit to join the labels."""
        self.asked, self.right = len(sample.rows), int(sample.right.sum())
        self.skipped = int((~sample.judged).sum())
        self.outside = len(answers.keys() - {sample.guesses.paths[row] for row in sample.rows})
        """Answers for images that were not drawn, and so prove nothing about the rest."""

        size, unsure = int(sample.guesses.open.sum()), int(sample.guesses.unsure.sum())
        self.guessed = size + unsure
        doubted = self.asked - self.right
        self.accuracy = self.right / self.asked * (size / self.guessed)
        self.low = min((size - most_at_any_time(doubted, self.asked, size, LOW_RISK)) / self.guessed, self.accuracy)
        self.high = max(
            1 - int(least(doubted - self.skipped, self.asked, size, HIGH_RISK)) / self.guessed, self.accuracy
        )

    @cached_property
    def shares(self) -> dict[str, Estimate]:
        """Of the whole pool, with given labels. Also of `(none)` and of new classes, where there are any."""
        return shares(self._sample)

    @cached_property
    def precision(self) -> dict[str, Estimate | None]:
        return precisions(self._sample)

    @cached_property
    def recall(self) -> dict[str, Estimate | None]:
        return recalls(self._sample)

    @property
    def new_classes(self) -> list[str]:
        return self._sample.classes[len(self._sample.guesses.classes) :]

    def threshold(self, error: float = 0.05) -> Threshold:
        """The confidence from which at most a share `error` of the labels are wrong."""
        return threshold(self._sample, error)

    def more(self, error: float = 0.05) -> int | None:
        """About how many more answers would lift `low` to 1 - `error`, if they are wrong as often as those so far."""
        size = int(self._sample.guesses.open.sum())
        for more in np.unique(np.ceil(np.geomspace(2, size / 10 + 2, 40)).astype(int) * 10).tolist():
            asked = min(self.asked + more, size)
            wrong = ceil(asked * (self.asked - self.right) / self.asked)
            if size - most_at_any_time(wrong, asked, size, LOW_RISK) >= (1 - error) * self.guessed:
                return asked - self.asked
        return None

    @property
    def digest(self) -> str:
        """Of the guesses that were scored."""
        return self._sample.guesses.digest

    def is_about(self, guesses: Guesses) -> bool:
        """False once the predictions have changed, when the verdict is out of date."""
        return self.digest == guesses.digest

    def as_dict(self, error: float = 0.05) -> dict[str, Any]:
        """Plain values, for JSON."""
        figures = ("digest", "seed", "guessed", "asked", "right", "skipped", "outside", "accuracy", "low", "high")
        tables: dict[str, Mapping[str, Estimate | None]]
        tables = {"shares": self.shares, "precision": self.precision, "recall": self.recall}
        return {
            **{name: getattr(self, name) for name in figures},
            "threshold": asdict(self.threshold(error)),
            **{name: {key: row and row._asdict() for key, row in table.items()} for name, table in tables.items()},
            "new_classes": self.new_classes,
            "answers": {str(path): answer for path, answer in self.answers.items()},
        }

    @property
    def range(self) -> str:
        """Such as `86.7 to 98.7%`, rounded outwards."""
        return f"{floor(round(1000 * self.low, 6)) / 10:g} to {ceil(round(1000 * self.high, 6)) / 10:g}%"

    @property
    def headline(self) -> str:
        return (
            f"{self.right:,} of {self.asked:,} checked labels are right. "
            f"With 95% confidence, {self.range} of all {self.guessed:,} guessed labels are."
        )

    @property
    def notes(self) -> list[str]:
        notes = []
        if self.skipped:
            notes.append(f"Skipped or unsure: {self.skipped:,}. They may be wrong, which widens the range.")
        if self.outside:
            notes.append(f"Answers outside the sample: {self.outside:,}. They are kept, but not scored.")
        if self.new_classes:
            notes.append(f"Classes that the model lacks: {', '.join(self.new_classes)}.")
        return notes

    def __str__(self) -> str:
        return "\n".join([self.headline, *self.notes])

    __repr__ = __str__
