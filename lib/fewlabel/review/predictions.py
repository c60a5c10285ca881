"""Answers as the rows of a predictions file."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..inputs.manifest import Manifest

if TYPE_CHECKING:  # It imports torch.
    from ..model.answers import Answers

PREDICTION_COLUMNS = ("path", "label", "confidence", "unknown")
POOL_COLUMNS = (*PREDICTION_COLUMNS, "given", "suspect")

Row = tuple[str | float, ...]


def prediction_rows(paths: Sequence[str], classes: Sequence[str], answers: "Answers") -> list[Row]:
    """One row of `PREDICTION_COLUMNS` for each path and its answer."""
    labels, confidences = answers.probabilities.argmax(axis=1), answers.probabilities.max(axis=1)
    return [
        (path, classes[label], round(confidence, 4), _flag(unknown))
        for path, label, confidence, unknown in zip(paths, labels, confidences.tolist(), answers.unknown, strict=True)
    ]


def pool_rows(rows: Sequence[Row], classes: Sequence[str], given: np.ndarray, suspects: np.ndarray) -> list[Row]:
    """Prediction rows as rows of `POOL_COLUMNS`. A given label stands, even if it looks wrong."""
    return [
        (*(row if label < 0 else (row[0], classes[label], 1.0, _flag(False))), _flag(label >= 0), _flag(doubted))
        for row, label, doubted in zip(rows, given, np.isin(np.arange(len(rows)), suspects), strict=True)
    ]


def with_copies(rows: Sequence[Row], manifest: Manifest) -> Iterator[Row]:
    """From a row for each distinct image to a row for each path."""
    return ((path, *rows[row][1:]) for path, row in manifest.row_of.items())


def _flag(value: bool | np.bool) -> str:
    return "true" if value else "false"
