"""How many of a finite set of images are of some kind, from those found in a sample drawn without replacement."""

from dataclasses import dataclass

import numpy as np
import scipy  # It loads `stats` on first use, which spares a run with no check a second.
from numpy.typing import ArrayLike

GAPS, STAKES = np.array([0.2, 0.12, 0.06, 0.03]), np.array([0.15, 0.45, 0.25, 0.15])
"""How much better than the doubt the labels may be, as arcsin(sqrt(error)), and the weight on each.
The gaps suit about 40, 100, 400 and 1,600 answers."""
GRID = 1000
"""Counts that are tried as a bound. They lie closest together near 0."""


def evidence(doubt: ArrayLike, found: ArrayLike, asked: ArrayLike, size: ArrayLike) -> np.ndarray:
    """Against there being `doubt` or more mistakes among `size` labels, when `asked` of them held `found`.

    A mixture of likelihood ratios. If the doubt is true, the chance that it ever reaches 1 / risk as the sample grows
    is at most that risk (Ville's inequality; Waudby-Smith and Ramdas, 2020, arXiv 2006.04347).
    """
    doubt, found, asked, size = (array[..., None] for array in np.broadcast_arrays(doubt, found, asked, size))
    angle = np.arcsin(np.sqrt(np.clip(doubt / size, 0, 1)))
    fewer = np.round(size * np.sin(np.maximum(angle - GAPS, 0)) ** 2)
    with np.errstate(invalid="ignore", over="ignore"):
        hoped = scipy.special.logsumexp(
            scipy.stats.hypergeom.logpmf(found, size, fewer, asked), axis=-1, b=STAKES, keepdims=True
        )
        ratio = np.exp(hoped - scipy.stats.hypergeom.logpmf(found, size, doubt, asked))
    return np.select([doubt <= found, doubt > found + size - asked], [0, np.inf], ratio)[..., 0]


def most_at_any_time(found: int, asked: int, size: int, risk: float) -> int:
    """An upper bound that holds however often it is looked at."""
    doubts = np.unique(np.round((size + 1) * np.linspace(0, 1, GRID) ** 2).astype(np.int64))
    standing = np.flatnonzero(evidence(doubts, found, asked, size) < 1 / risk)
    return min(int(doubts[standing[-1] + 1]) - 1, found + size - asked)


def most(found: ArrayLike, asked: ArrayLike, size: ArrayLike, risk: float, ties: float = 1) -> np.ndarray:
    """An upper bound for one look: exact, or mid-p where `ties` is a half."""
    return np.maximum(_last_count(found, asked, size, risk, ties), found)


def least(found: ArrayLike, asked: ArrayLike, size: ArrayLike, risk: float, ties: float = 1) -> np.ndarray:
    """The lower bound, likewise."""
    return _last_count(found, asked, size, 1 - risk, 1 - ties) + 1


def _last_count(found: ArrayLike, asked: ArrayLike, size: ArrayLike, chance: float, ties: float) -> np.ndarray:
    """By bisection, the largest count at which finding so few has more than that chance."""
    found, asked, size = np.broadcast_arrays(found, asked, size)
    # The tail is summed here, since `hypergeom.cdf` is slow for a large pool.
    fewer = np.arange(found.max() + 1).reshape(-1, *[1] * found.ndim)
    weights = np.select([fewer < found, fewer == found], [1, ties])
    low, high = found - 1, found + size - asked
    while (unsettled := low < high).any():
        middle = (low + high + 1) // 2
        holds = (weights * np.exp(scipy.stats.hypergeom.logpmf(fewer, size, middle, asked))).sum(axis=0) > chance
        low, high = np.where(unsettled & holds, middle, low), np.where(unsettled & ~holds, middle - 1, high)
    return low


@dataclass(frozen=True)
class Counts:
    """Estimates, each with a 95% interval."""

    estimate: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, found: np.ndarray, maybe: np.ndarray, asked: np.ndarray, size: np.ndarray) -> "Counts":
        """`maybe` more of those asked could be of the kind: they count towards the upper bound alone."""
        low, high = least(found, asked, size, 0.025, 0.5), most(found + maybe, asked, size, 0.025, 0.5)
        return cls(np.clip(size * found / np.maximum(asked, 1), low, high), low, high)

    def __sub__(self, other: "Counts") -> "Counts":
        """Of independent estimates, by recovering their variances from their bounds (Newcombe, 1998)."""
        estimate = self.estimate - other.estimate
        return Counts(
            estimate,
            estimate - np.hypot(self.estimate - self.low, other.high - other.estimate),
            estimate + np.hypot(self.high - self.estimate, other.estimate - other.low),
        )
