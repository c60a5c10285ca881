"""A posterior over the accuracy, on a grid of its log odds: Eq. 11 of docs/method.md."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit, logit

from .. import constants
from .estimate import Estimate

LOG_ODDS = np.linspace(-7, 7, 281)
ACCURACIES = expit(LOG_ODDS)
TAIL = 0.035
"""The probability on each side of the range."""


@dataclass(frozen=True)
class Belief:
    weights: np.ndarray
    chance: float

    @classmethod
    def around(cls, centre: float, spread: float, chance: float) -> Self:
        """Either the accuracy's log odds are near `centre` and better than chance, or the job is hopeless.

        The first is Student's t, whose tails let enough hidden labels overrule it.
        """
        usual = (1 + ((LOG_ODDS - centre) / spread) ** 2 / 4) ** -2.5 * (logit(chance) - 0.1 < LOG_ODDS)
        hopeless = np.exp(-0.5 * ((LOG_ODDS - logit(max(chance, ACCURACIES[0]))) / 0.2) ** 2)
        return cls(usual / usual.sum() + constants.HOPELESS_ODDS * hopeless / hopeless.sum(), chance)

    def after(self, log_likelihood: np.ndarray, blur: float = 0) -> Self:
        """`blur` is how far, in log odds, the accuracy that the evidence measures may be from this one."""
        likelihood = np.exp(log_likelihood - log_likelihood.max())
        if blur:
            kernel = np.exp(-0.5 * ((LOG_ODDS[:, None] - LOG_ODDS) / blur) ** 2)
            likelihood = likelihood @ kernel / kernel.sum(axis=0)
        return replace(self, weights=self.weights * likelihood)

    @property
    def estimate(self) -> Estimate:
        places = np.searchsorted(self.weights.cumsum() / self.weights.sum(), [0.5, TAIL, 1 - TAIL])
        median, low, high = ACCURACIES[places].tolist()
        # The median ignores a fair chance that the job is hopeless, and the mean a fair chance that it is not.
        accuracy = max(low, min(median, float(np.average(ACCURACIES, weights=self.weights))))
        return Estimate(accuracy, low, 1.0 if high > 0.99 else high, self.chance)


def from_halves(agreement: float, confidence: float, counts: np.ndarray) -> Belief:
    """`agreement` is between runs on halves of the labels, of which each class has `counts`."""
    chance, counts = 1 / len(counts), counts.clip(min=1)
    causes = (1, _log_odds(agreement), _log_odds(confidence), chance, np.mean(counts == 1))
    variance = np.dot(constants.HALVES_VARIANCE, (1, chance * np.mean(1 / counts)))
    return Belief.around(float(np.dot(constants.HALVES_CENTRE, causes)), variance**0.5, chance)


def from_one_run(coherence: float, classes: int) -> Belief:
    """`coherence` is the share of neighbours that were given the same class, or of images that fit its name."""
    centre = np.dot(constants.ONE_RUN_CENTRE, (1, _log_odds(coherence), 1 / classes))
    return Belief.around(float(centre), 1.0, 1 / classes)


def hits_likelihood(
    mean_confidences: np.ndarray, confidences: np.ndarray, hits: np.ndarray, chance: float
) -> np.ndarray:
    """Of a run's hits and misses on hidden labels. Its confidences have a row for each of some rising sharpnesses.

    Each label is judged by the confidence in its own image, so one picked for being hard costs nothing.
    """
    expected = np.stack([np.interp(ACCURACIES, mean_confidences, column) for column in confidences.T], axis=1)
    expected = np.where(ACCURACIES[:, None] < chance, ACCURACIES[:, None], expected)
    expected += constants.WRONG_LABELS * (chance - expected)
    return np.log(np.where(hits, expected, 1 - expected)).sum(axis=1)


def close_pairs_likelihood(close: int, classes: int) -> np.ndarray:
    """Of the pool's closest pairs, as many as would share a class, `close` are between single labels.

    Labels of real classes avoid each other, and labels at random don't.
    """
    skill = ((classes * ACCURACIES - 1) / (classes - 1)).clip(min=0)
    expected = (classes - 1) / 2 * (1 - constants.CLOSE_PAIRS_AVOIDED * skill)
    return close * np.log(expected) - expected


def _log_odds(share: float) -> float:
    return float(logit(np.clip(share, 0.003, 0.997)))
