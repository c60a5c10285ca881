"""LiDAM's confident subset: the images nearest each centroid, as a source and a target domain."""

from dataclasses import dataclass

import numpy as np

from ..storage.arrays import Arrays
from .clusters import Clusters

SOURCE_SHARE = 0.8


@dataclass(frozen=True)
class Subset(Arrays):
    source: np.ndarray
    target: np.ndarray

    @property
    def rows(self) -> np.ndarray:
        return np.union1d(self.source, self.target)


def select_subset(clusters: Clusters, k: int, split: str) -> Subset:
    """`circle` makes the outer fifth of each cluster's `k` the target; `random`, any fifth."""
    rows = np.flatnonzero(clusters.rank < k)
    cluster, rank = clusters.cluster[rows], clusters.rank[rows]
    if split == "random":
        rank = Clusters.ranked(clusters.centroids, cluster, np.random.default_rng(0).random(len(rows))).rank
    is_source = rank < np.ceil(SOURCE_SHARE * np.bincount(cluster))[cluster]
    return Subset(rows[is_source], rows[~is_source])
