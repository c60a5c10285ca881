"""Each class's share of the pool, precision and recall."""

from typing import NamedTuple

import numpy as np
import scipy

from ..inputs.answers import NO_CLASS, NO_CLASS_WORD
from .bounds import Counts
from .sample import Sample

FEWEST = 5
"""Answers, for a precision or a recall."""


class Estimate(NamedTuple):
    """With a 95% interval."""

    value: float
    low: float
    high: float


def shares(sample: Sample) -> dict[str, Estimate]:
    """The model's count of each class, plus the images that it missed, less those that it added.

    This is prediction-powered inference (Angelopoulos et al., 2023, arXiv 2311.01453): only the model's errors are
    estimated from the sample, and they are few.
    """
    guesses, names = sample.guesses, [*sample.classes, NO_CLASS_WORD]
    none = len(sample.classes)

    def tally(codes: np.ndarray) -> np.ndarray:
        return np.bincount(np.where(codes == NO_CLASS, none, codes), minlength=len(names))

    filed = np.where(guesses.unknown, NO_CLASS, guesses.labels)
    guess, size = filed[sample.rows], tally(filed[guesses.open])
    wrong, asked, skipped = sample.judged & (guess != sample.answers), tally(guess), tally(guess[~sample.judged])
    missed = Counts.of(tally(sample.answers[wrong]), skipped.sum() - skipped, asked.sum() - asked, size.sum() - size)
    change = missed - Counts.of(tally(guess[wrong]), skipped, asked, size)

    given = tally(guesses.given[guesses.said])
    counts = given + size + [change.estimate + tally(filed[guesses.unsure]), change.low, change.high]
    counts[2] += guesses.unsure.sum()
    found = {name: Estimate(*row) for name, row in zip(names, (counts.T / len(filed)).tolist(), strict=True)}
    if not counts[0, none] and not size[none]:
        del found[NO_CLASS_WORD]
    return found


def precisions(sample: Sample) -> dict[str, Estimate | None]:
    """Of the images guessed to be of a class, the share that are."""
    labels = sample.guesses.labels[sample.rows]
    return {
        name: _rate(sample, labels == label, labels == label, sample.answers == label)
        for label, name in enumerate(sample.guesses.classes)
    }


def recalls(sample: Sample) -> dict[str, Estimate | None]:
    """Of the unlabelled images of a class, the share that were guessed to be."""
    labels = sample.guesses.labels[sample.rows]
    return {
        name: _rate(sample, sample.answers == label, ~sample.judged, labels == label)
        for label, name in enumerate(sample.guesses.classes)
    }


def _rate(sample: Sample, members: np.ndarray, possible: np.ndarray, hits: np.ndarray) -> Estimate | None:
    """Clopper and Pearson's interval, with each `possible` member that has no answer counted both ways."""
    count, found = int((members & sample.judged).sum()), int((members & hits).sum())
    if count < FEWEST:
        return None
    skipped = int((possible & ~sample.judged).sum())
    low = scipy.stats.binomtest(found, count + skipped).proportion_ci().low
    high = scipy.stats.binomtest(found + skipped, count + skipped).proportion_ci().high
    return Estimate(found / count, float(low), float(high))
