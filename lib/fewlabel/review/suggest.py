"""Which images to label next."""

from itertools import islice

import numpy as np

from .. import constants
from ..errors import UserError
from ..features.views import OBJECT, Features
from ..storage.arrays import pieces
from .coverage import Coverage


def pick_typical(features: Features, count: int, taken: np.ndarray, seed: int) -> np.ndarray:
    """Up to `count` rows that cover the pool, away from the `taken` rows."""
    _check(count)
    centre = Features(features.mean[None], features.widths).view(OBJECT)
    return np.fromiter(islice(Coverage(features.view(OBJECT), taken, count, seed, centre).picks(), count), np.int64)


def pick_helpful(
    embedding: np.ndarray, logits: np.ndarray, given: np.ndarray, count: int, taken: np.ndarray, seed: int
) -> np.ndarray:
    """Up to `count` rows, none of them `taken`: some that cover the pool, and then the most doubtful.

    Cover finds the classes and the kinds that have no label, so it counts most while labels are few.
    """
    _check(count)
    per_class = (given >= 0).sum() / logits.shape[1]
    covering = int(np.ceil(count * max(constants.LEAST_COVER, 1 - per_class / constants.COVER_LABELS)))
    rows = np.fromiter(islice(Coverage(embedding, taken, covering, seed).picks(), covering), np.int64)
    by_doubt = np.argsort(margins(logits), kind="stable")
    by_doubt = by_doubt[~np.isin(by_doubt, np.union1d(taken, rows))][: 3 * (count - len(rows))]
    return np.concatenate([rows, by_doubt[_varied(np.asarray(embedding[by_doubt]), count - len(rows))]])


def _check(count: int) -> None:
    if not isinstance(count, int | np.integer) or not 1 <= count <= 2000:
        raise UserError(f"One round suggests 1 to 2,000 images, not {count!r}.")


def margins(logits: np.ndarray) -> np.ndarray:
    """How far each row's best class is ahead of its second."""
    return np.concatenate([np.ptp(np.sort(logits[rows])[:, -2:], axis=1) for rows in pieces(len(logits), 8192)])


def _varied(vectors: np.ndarray, count: int) -> np.ndarray:
    """The first `count` rows, passing over the third that are most like an earlier one."""
    repeats = np.tril(vectors @ vectors.T + 1, -1).max(axis=1, initial=0)
    return np.sort(np.argsort(repeats, kind="stable")[: max(count, 2 * len(vectors) // 3)])[:count]
