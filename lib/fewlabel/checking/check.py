"""A random sample of a result's guesses, for a person to answer without seeing them."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

import numpy as np

from ..errors import UserError
from ..inputs.answers import NOT_CLASSES, UNSURE
from .guesses import Guesses
from .sample import Sample
from .verdict import Verdict


class Check:
    """With the same seed, a larger check begins with the paths of a smaller one."""

    def __init__(self, guesses: Guesses, n: int = 100, seed: int = 0) -> None:
        if not isinstance(n, int | np.integer) or n < 1:
            raise UserError(f"A check needs a whole number of images, 1 or more, not {n!r}.")
        if not guesses.open.any():
            raise UserError("There is nothing to check: every image has been answered already.")
        self.guesses, self.seed = guesses, int(seed)
        self._rows = guesses.draw(int(n), self.seed)
        self.paths = [guesses.paths[row] for row in self._rows]

    def __repr__(self) -> str:
        return f"<Check of {len(self.paths):,} images, seed {self.seed}>"

    def score(self, answers: Mapping[Any, Any]) -> Verdict:
        """From a class, `(none)` or `(unsure)` by path. Answers for images outside the sample are kept, not scored."""
        said = self._tidied(answers)
        words = [said.get(row) for row in self._rows.tolist()]
        # Stopping early only makes the sample smaller. A gap is not dropped: the hard images are the ones skipped.
        while words and words[-1] is None:
            words.pop()
        known = list(self.guesses.classes)
        classes = known + sorted(set(filter(None, words)).difference(known, NOT_CLASSES))
        codes = NOT_CLASSES | {name: index for index, name in enumerate(classes)}
        coded = np.array([codes[word] if word else UNSURE for word in words], np.int64)
        sample = Sample(self.guesses, self._rows[: len(words)], coded, classes)
        if not sample.judged.any():
            raise UserError(f"None of the {len(self.paths):,} images of this check has an answer to score.")
        return Verdict(sample, self.seed, {self.guesses.paths[row]: word for row, word in said.items()})

    def _tidied(self, answers: Mapping[Any, Any]) -> dict[int, str]:
        """By row, without the blank ones, and spelt as the classes are."""
        row_of = {str(path): row for row, path in enumerate(self.guesses.paths)}
        exact = set(self.guesses.classes)
        spelling = {name.casefold(): name for name in (*self.guesses.classes, *NOT_CLASSES)}
        said: dict[int, str] = {}
        for path, answer in answers.items():
            row = row_of.get(str(path), row_of.get(path.as_posix()) if isinstance(path, PurePath) else None)
            if row is None:
                raise UserError(f"{path} is not an image of this result. Use the paths as the check gives them.")
            if word := _word(path, answer):
                said[row] = word if word in exact else spelling.setdefault(word.casefold(), word)
        return said


def _word(path: Any, answer: Any) -> str:
    if answer is None or (isinstance(answer, float | np.floating) and np.isnan(answer)):  # An empty cell.
        return ""
    if not isinstance(answer, str | int | np.integer):
        raise UserError(f"The answer for {path} should be one class name, not {answer!r}.")
    return str(answer).strip()
