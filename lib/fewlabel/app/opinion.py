"""What the model has seen of the images, and what it says of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..features.views import OBJECT
from ..inputs.answers import NO_CLASS_WORD, NOT_CLASSES, UNLABELLED
from .images import Images

if TYPE_CHECKING:  # They import torch, for which the first images must not wait.
    from ..pipeline.pool import Pool
    from ..pipeline.result import Result


@dataclass(frozen=True, eq=False)
class Embedded:
    """A pool of some or all of the images."""

    pool: "Pool"
    numbers: np.ndarray
    """The first image of each of its rows."""
    rows: np.ndarray
    """Each image's row, or -1."""
    unreadable: np.ndarray
    clusters: np.ndarray
    """Each row's."""
    looked: "Pool | None" = None
    """The same pool with the second model's view, once that has looked."""

    @classmethod
    def of(cls, pool: "Pool", images: Images) -> "Embedded":
        rows = np.full(len(images), -1)
        rows[[images.number[path] for path in pool.paths]] = pool.manifest.rows
        numbers = np.array([images.number[path] for path in pool.manifest.names])
        unreadable = np.array([images.number[path] for path, _ in pool.skipped], np.int64)
        return cls(pool, numbers, rows, unreadable, pool.prepare()[0].clusters.cluster)

    def by_image(self, by_row: np.ndarray, absent: float) -> np.ndarray:
        return np.where(self.rows >= 0, by_row[self.rows], absent)

    @cached_property
    def originals(self) -> np.ndarray:
        """For each image, the first of its exact copies."""
        return np.where(self.rows >= 0, self.numbers[self.rows], np.arange(len(self.rows)))

    @cached_property
    def directions(self) -> np.ndarray:
        return self.pool.features.directions(OBJECT)

    def coded(self, labels: dict[str, str], named: Sequence[str] = ()) -> tuple[np.ndarray, list[str]]:
        """The labels and the classes, as `Pool.fit_rows` takes them. The `named` classes need no label."""
        manifest = self.pool.manifest
        by_row = manifest.row_labels({path: label for path, label in labels.items() if path in manifest.row_of})
        classes = sorted({*by_row.values(), *named}.difference(NOT_CLASSES))
        codes = {name: index for index, name in enumerate(classes)} | NOT_CLASSES
        given = np.full(len(self.numbers), UNLABELLED)
        given[list(by_row)] = [codes[label] for label in by_row.values()]
        return given, classes


@dataclass(frozen=True, eq=False)
class Opinion:
    """One fit. Its arrays have an entry for each row of the pool."""

    embedded: Embedded
    result: "Result"
    probabilities: np.ndarray
    calibrated: bool
    """If not, the probabilities only put the images in order."""
    revision: int
    """Of the labels that it learnt from."""

    @cached_property
    def words(self) -> list[str]:
        return [*self.result.classes, NO_CLASS_WORD]

    @cached_property
    def guesses(self) -> np.ndarray:
        """Indices into `words`."""
        return np.where(self.result.matching.unknown, len(self.result.classes), self.probabilities.argmax(axis=1))

    @cached_property
    def confidences(self) -> np.ndarray:
        return self.probabilities.max(axis=1)
