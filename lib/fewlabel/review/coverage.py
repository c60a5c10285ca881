"""Which parts of the pool the labels reach, and the images that would reach most of the rest."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..features.views import unit
from ..storage.arrays import evenly

SAMPLE, MOST_TAKEN = 2500, 2500
"""A larger pool is sampled, and so are very many labels."""
NEIGHBOURS = 10
SMALLEST_GROUP = 0.015
"""Of the pool."""


@dataclass(frozen=True)
class Group:
    rows: np.ndarray
    """Some of its images, the most typical first."""
    share: float
    """Of the pool."""


class Coverage:
    """Facility location: an image is covered as far as it is like the nearest one that is taken."""

    def __init__(self, vectors: np.ndarray, taken: np.ndarray, picks: int, seed: int, centre: np.ndarray | float = 0):
        free = np.setdiff1d(np.arange(len(vectors)), taken)
        self.rows = np.sort(np.random.default_rng(seed).permutation(free)[: max(SAMPLE, 3 * picks)])
        points = unit(vectors[np.concatenate([self.rows, taken[evenly(len(taken), MOST_TAKEN)]])] - centre)
        # The mean of an image's neighbours keeps what they share, and loses what is odd about the image.
        count = 1 + min(NEIGHBOURS, len(points) // (picks + len(points) - len(self.rows) + 1) // 2)
        nearest = np.argpartition(-points @ points.T, count - 1, axis=1)[:, :count]
        points = unit(sum((points[column] for column in nearest.T), start=points))
        similarity = (points @ points[: len(self.rows)].T).clip(min=0) ** 2
        self.similarity, self.cover = similarity[: len(self.rows)], similarity[len(self.rows) :].max(axis=0, initial=0)

    def picks(self) -> Iterator[int]:
        """Every free row of the sample, each adding the most to those before it."""
        return (int(self.rows[place]) for place, _ in self._greedy())

    def unreached(self, most: int) -> list[Group]:
        """Groups whose images are over twice as like their centre as any taken image."""
        groups = []
        for (place, cover), _ in zip(self._greedy(), range(2 * most), strict=False):
            members = np.flatnonzero(self.similarity[place] > np.maximum(4 * cover, 0.25))
            if len(members) >= max(5, SMALLEST_GROUP * len(self.rows)):
                members = members[np.argsort(-self.similarity[place, members], kind="stable")]
                groups.append(Group(self.rows[members], len(members) / len(self.rows)))
        return sorted(groups, key=lambda group: -group.share)[:most]

    def _greedy(self) -> Iterator[tuple[int, np.ndarray]]:
        """Each pick, and the cover before it. Gains only fall, so few need working out again (Minoux, 1978)."""
        cover = self.cover
        queue = [(-np.inf, place) for place in range(len(self.rows))]
        while queue:
            place = heapq.heappop(queue)[1]
            entry = (-float(np.maximum(self.similarity[place] - cover, 0).sum()), place)
            if queue and entry > queue[0]:
                heapq.heappush(queue, entry)
            else:
                yield place, cover
                cover = np.maximum(cover, self.similarity[place])
