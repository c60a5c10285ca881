"""A 2-D map of a sample of the pool."""

from dataclasses import dataclass

import numpy as np
from sklearn.manifold import TSNE
from threadpoolctl import threadpool_limits

from ..storage.arrays import evenly

SAMPLE = 2000


@dataclass(frozen=True)
class PoolMap:
    rows: np.ndarray
    points: np.ndarray
    """From 0 to 1 each way."""

    @classmethod
    def of(cls, embedding: np.ndarray) -> "PoolMap":
        rows = evenly(len(embedding), SAMPLE)
        # t-SNE divides by the spread, which images that look the same do not have.
        sample = embedding[rows] + np.random.default_rng(0).normal(0, 1e-4, (len(rows), embedding.shape[1]))
        tsne = TSNE(perplexity=min(15, len(rows) / 3), max_iter=400, angle=0.9, random_state=0)
        with threadpool_limits(1):  # Threads add up their sums in any order, and t-SNE magnifies the difference.
            points = tsne.fit_transform(sample.astype(np.float32))
        return cls(rows, (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-12))

    def landmarks(self, labels: np.ndarray, room: np.ndarray) -> dict[int, int]:
        """For each class, largest first, the point at its middle, unless an earlier class's is within `room`.

        `labels` has one for each point, and a negative one is no class.
        """
        classes, sizes = np.unique(labels[labels >= 0], return_counts=True)
        placed: dict[int, int] = {}
        for label in classes[np.argsort(-sizes, kind="stable")].tolist():
            members = np.flatnonzero(labels == label)
            points = self.points[members]
            middle = int(members[np.abs(points - np.median(points, axis=0)).sum(axis=1).argmin()])
            if (np.abs(self.points[list(placed.values())] - self.points[middle]) >= room).any(axis=1).all():
                placed[label] = middle
        return placed
