"""Which images to label next. This uses FAISS, and so must not import torch."""

import numpy as np

from ..clustering.clusters import Clusters
from ..clustering.kmeans import kmeans
from ..clustering.neighbours import nearest
from ..features.views import OBJECT, Features, unit
from ..storage.arrays import pieces

MOST_FREE, MOST_TAKEN = 20_000, 1_000
"""A larger pool is sampled."""
NEIGHBOURS = 10
DOUBTFUL_SHARE = 0.3
DOUBTFUL_PER_PICK = 3


def pick_typical(features: Features, count: int, taken: np.ndarray, seed: int) -> np.ndarray:
    """Up to `count` rows at the centres of clusters, away from the `taken` rows."""
    rows, is_taken = _sample(np.arange(len(features)), taken, seed)
    vectors = Features(features.values[rows], features.widths).directions(OBJECT)
    # The mean of an image's neighbours keeps what they share, and loses what is odd about the image.
    neighbours, _ = nearest(vectors, min(NEIGHBOURS, len(rows) // (count + int(is_taken.sum())) // 2))
    smoothed = unit(sum((vectors[column] for column in neighbours.T), start=np.zeros_like(vectors)))
    return rows[_centres(smoothed, count, is_taken, seed)]


def pick_helpful(embedding: np.ndarray, logits: np.ndarray, count: int, taken: np.ndarray, seed: int) -> np.ndarray:
    """Up to `count` rows, none of them `taken`, that are typical of the images that matching is unsure of."""
    by_doubt = np.argsort(_margins(logits), kind="stable")
    free = np.flatnonzero(~np.isin(by_doubt, taken))
    enough = max(int(DOUBTFUL_SHARE * len(free)), DOUBTFUL_PER_PICK * count)
    rows, is_taken = _sample(by_doubt[: free[enough] if enough < len(free) else None], taken, seed)
    return rows[_centres(np.asarray(embedding[rows]), count, is_taken, seed)]


def _margins(logits: np.ndarray) -> np.ndarray:
    """How far each row's best class is ahead of its second."""
    return np.concatenate([np.ptp(np.sort(logits[rows])[:, -2:], axis=1) for rows in pieces(len(logits), 8192)])


def _sample(rows: np.ndarray, taken: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """As many of the rows as are worth clustering, and which of those are taken."""
    rows = np.random.default_rng(seed).permutation(rows)
    is_taken = np.isin(rows, taken)
    rows = np.union1d(rows[~is_taken][:MOST_FREE], rows[is_taken][:MOST_TAKEN])
    return rows, np.isin(rows, taken)


def _centres(vectors: np.ndarray, count: int, is_taken: np.ndarray, seed: int) -> np.ndarray:
    """The most central free row of each of the largest clusters that hold no taken row."""
    free, taken = np.flatnonzero(~is_taken), np.flatnonzero(is_taken)
    if len(free) <= count:
        return free
    clusters = kmeans(vectors, count + len(taken), seed)
    cluster = clusters.cluster[free]
    # Identical vectors leave clusters empty, and then the others give a second row.
    turn = Clusters.ranked(clusters.centroids, cluster, clusters.rank[free]).rank
    covered = np.bincount(clusters.cluster, is_taken)[cluster]
    return free[np.lexsort((-np.bincount(cluster)[cluster], covered, turn))[:count]]
