"""A 2-D map of a sample of the pool."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..features.views import Features, unit
from ..storage.arrays import evenly

SAMPLE = 2000


@dataclass(frozen=True)
class PoolMap:
    rows: np.ndarray
    points: np.ndarray
    """From 0 to 1 each way."""

    @classmethod
    def of(cls, vectors: np.ndarray) -> "PoolMap":
        from sklearn.manifold import TSNE  # Slow to import, and a project keeps its map.
        from threadpoolctl import threadpool_limits

        rows = evenly(len(vectors), SAMPLE)
        sample = unit(vectors[rows] - vectors[rows].mean(axis=0))
        # t-SNE divides by the spread, which images that look the same do not have.
        sample = sample + np.random.default_rng(0).normal(0, 1e-4, sample.shape)
        tsne = TSNE(perplexity=min(15, len(rows) / 3), max_iter=400, angle=0.9, random_state=0)
        with threadpool_limits(1):  # Threads add up their sums in any order, and t-SNE magnifies the difference.
            points = tsne.fit_transform(sample.astype(np.float32))
        return cls(rows, (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-12))

    def to_bytes(self) -> bytes:
        return np.c_[self.rows, self.points].astype("<f8").tobytes()

    @classmethod
    def from_bytes(cls, content: bytes) -> "PoolMap":
        table = np.frombuffer(content, "<f8").reshape(-1, 3)
        return cls(table[:, 0].astype(np.int64), table[:, 1:])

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


def mapped_view(features: Features, weights: Mapping[str, float]) -> str:
    """The view that `dam` weighs most. Its map, unlike the embedding's, stays the same as labels are added."""
    return max(features.class_views, key=lambda name: weights.get(name, 0))
