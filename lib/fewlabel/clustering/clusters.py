"""What clustering finds, for the stages that must not load FAISS."""

from dataclasses import dataclass

import numpy as np

from ..storage.arrays import Arrays


@dataclass(frozen=True)
class Clusters(Arrays):
    centroids: np.ndarray
    cluster: np.ndarray
    rank: np.ndarray
    """0 for the image nearest its centroid, 1 for the next, and so on."""

    @classmethod
    def ranked(cls, centroids: np.ndarray, cluster: np.ndarray, distance: np.ndarray) -> "Clusters":
        order = np.lexsort((distance, cluster))
        rank = np.empty(len(order), np.int64)
        rank[order] = np.arange(len(order)) - np.searchsorted(cluster[order], cluster[order])
        return cls(centroids, cluster, rank)


@dataclass(frozen=True)
class Styles(Arrays):
    """Several ways to group the pool by style, each a candidate for its domains."""

    centroids: np.ndarray
    grouping: np.ndarray
    """Which way each centroid belongs to."""

    def candidates(self) -> list[np.ndarray]:
        return [self.centroids[self.grouping == way] for way in np.unique(self.grouping)]
