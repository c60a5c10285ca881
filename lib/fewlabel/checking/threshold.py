"""The confidence from which labels can be used unchecked.

Cut-offs are tested from the surest down, and one that passes hands its share of the risk to the next (the fallback
procedure of Wiens, 2003, used as in Learn then Test, arXiv 2110.01052). So all that pass are right at once.
"""

from dataclasses import dataclass
from math import ceil

import numpy as np

from ..errors import UserError
from .bounds import evidence
from .sample import Sample

RISK = 0.05
STEPS = 50
STARTS = {10: 0.1, 20: 0.1, 30: 0.2, 40: 0.2, 50: 0.4}
"""The steps that have a share of the risk of their own. The first steps hold too few answers to pass."""


@dataclass(frozen=True)
class Threshold:
    error: float
    confidence: float | None
    """Of the guesses with this confidence or more, at most `error` are wrong. None if that can't be said of any."""
    above: int
    below: int
    """The guesses left to review, including all that are flagged as unknown."""
    more: int | None = None
    """With no `confidence`: about how many more answers would give one, or None if the answers hold too many errors."""

    def __str__(self) -> str:
        rate = f"{100 * self.error:g}%"
        if self.confidence is not None:
            return (
                f"Of the {self.above:,} labels with confidence {self.confidence:.4f} or more, at most {rate} are "
                f"wrong. That leaves {self.below:,} to review."
            )
        advice = f"About {self.more:,} more answers may do." if self.more else "Too few answers agree with them."
        return f"No labels can be vouched for yet at {rate} error. {advice}"


def threshold(sample: Sample, error: float) -> Threshold:
    if not 0 < error < 1:
        raise UserError(f"The error rate should lie between 0 and 1, such as 0.05 for 5%, not {error!r}.")
    guesses = sample.guesses
    guessed, usable = int((guesses.open | guesses.unsure).sum()), ~guesses.unknown
    ranked = np.sort(guesses.confidences[guesses.open & usable])[::-1]
    if not len(ranked):
        return Threshold(error, None, 0, guessed)
    cuts = ranked[-(-np.arange(1, STEPS + 1) * len(ranked) // STEPS) - 1]

    def kept(rows: np.ndarray) -> np.ndarray:
        confidences = np.sort(guesses.confidences[rows][usable[rows]])
        return len(confidences) - confidences.searchsorted(cuts)

    size, unsure = kept(guesses.open), kept(guesses.unsure)
    asked, wrong = kept(sample.rows), kept(sample.rows[~sample.right])
    too_many = np.floor(error * (size + unsure)).astype(np.int64) + 1 - unsure
    if (step := _last_passed(evidence(too_many, wrong, asked, size))) is not None:
        above = int(size[step] + unsure[step])
        return Threshold(error, float(cuts[step]), above, guessed - above)

    # Suppose that further answers hold errors at the rate seen so far.
    answered, pool = len(sample.rows), int(guesses.open.sum())
    rate = np.where(asked > 0, wrong / np.maximum(asked, 1), 1)
    for total in np.geomspace(answered, pool, 60)[1:]:
        added = np.round((size - asked) * (total - answered) / max(pool - answered, 1))
        if _last_passed(evidence(too_many, wrong + np.round(rate * added), asked + added, size)) is not None:
            return Threshold(error, None, 0, guessed, min(10 * ceil((total - answered) / 10), pool - answered))
    return Threshold(error, None, 0, guessed)


def _last_passed(evidences: np.ndarray) -> int | None:
    last, risk = None, 0.0
    for step, against in enumerate(evidences.tolist()):
        risk += RISK * STARTS.get(step + 1, 0)
        if against == np.inf or against * risk >= 1:
            last = step
        else:
            risk = 0
    return last
