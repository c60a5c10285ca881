"""Answers as the rows of a predictions file."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..checking.guesses import PLACES, Guesses
from ..inputs.manifest import Manifest
from ..model.answers import Answers

PREDICTION_COLUMNS = ("path", "label", "confidence", "unknown")
POOL_COLUMNS = (*PREDICTION_COLUMNS, "given", "suspect")

Row = tuple[str | float, ...]


def prediction_rows(paths: Sequence[str], classes: Sequence[str], answers: Answers) -> list[Row]:
    """One row of `PREDICTION_COLUMNS` for each path and its answer."""
    return _rows(pool_guesses(paths, classes, answers, np.full(len(paths), -1)))


def pool_guesses(names: Sequence[str], classes: Sequence[str], answers: Answers, given: np.ndarray) -> Guesses:
    """What is said of each distinct image. A given label stands, even if it looks wrong."""
    labels, confidences = answers.probabilities.argmax(axis=1), answers.probabilities.max(axis=1)
    return Guesses.of(names, classes, labels, confidences, answers.unknown, given)


def pool_rows(guesses: Guesses, suspects: np.ndarray, manifest: Manifest) -> Iterator[Row]:
    """One row of `POOL_COLUMNS` for each path."""
    doubted = np.isin(np.arange(len(guesses.given)), suspects)
    columns = zip(_rows(guesses), guesses.said, doubted, strict=True)
    return with_copies([(*row, _flag(given), _flag(suspect)) for row, given, suspect in columns], manifest)


def with_copies(rows: Sequence[Row], manifest: Manifest) -> Iterator[Row]:
    """From a row for each distinct image to a row for each path."""
    return ((path, *rows[row][1:]) for path, row in manifest.row_of.items())


def _rows(guesses: Guesses) -> list[Row]:
    columns = zip(guesses.paths, guesses.words, guesses.confidences.tolist(), guesses.unknown, strict=True)
    return [(path, label, round(p, PLACES), _flag(unknown)) for path, label, p, unknown in columns]


def _flag(value: bool | np.bool) -> str:
    return "true" if value else "false"
