"""Images that repeat one that the model learnt from, so that a score on them would measure its memory.

Features find each image's look-alikes, and pixels decide: to a backbone, a re-saved JPEG can be further from its
original than one handwritten digit is from the next.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ..features.views import LAYOUT, OBJECT, Features, unit
from ..networks.hardware import device
from ..storage.arrays import evenly, pieces
from .likeness import mismatch

CANDIDATES = 4
SURELY = 0.1
"""A mismatch under this is a copy in any pool."""
LENIENCE = 0.25
"""Times the square of an image's mismatch with other pictures: the more alike a pool is, the closer a copy must be."""
TINY_SIDE, TINY_SURELY = 16, 0.06
"""Under this side, distinct images come close by chance, and only a mismatch this small is a copy."""
SAMPLE, OTHERS = 256, (0.03, 0.1, 0.3)
"""Those other pictures are at these places in a sample of the pool, nearest first. They lie past a burst of frames."""

NearCopies = dict[int, int]
"""For the row of each near-copy, the pool row that it repeats."""


@dataclass(frozen=True)
class Images:
    features: Features
    pixels: np.ndarray


def copies_of_pool(test: Images, rows: np.ndarray, pool: Images) -> NearCopies:
    """Among `rows` of the test set."""
    search = _Search(test, pool)
    copies: NearCopies = {}
    for candidates in search.nearest(rows, np.arange(len(pool.pixels)), CANDIDATES)[1].T:
        left = ~np.isin(rows, list(copies))
        copies |= search.confirmed(rows[left], candidates[left])
    return dict(sorted(copies.items()))


def copies_of_labelled(pool: Images, rows: np.ndarray, given: np.ndarray) -> NearCopies:
    """Among `rows` of the pool. Each label's look-alikes are tried nearest first, for as long as copies turn up."""
    if not (given >= 0).any():
        return {}
    search = _Search(pool, pool)
    similarity, sources = (best[:, 0] for best in search.nearest(rows, np.flatnonzero(given >= 0), 1))
    order = np.lexsort((-similarity, sources))
    rows, sources = rows[order], sources[order]
    place = np.arange(len(rows)) - sources.searchsorted(sources)
    copies: NearCopies = {}
    start, tried = 0, place < CANDIDATES
    while found := search.confirmed(rows[tried], sources[tried]):
        copies |= found
        start = 2 * start + CANDIDATES
        tried = (start <= place) & (place < 2 * start + CANDIDATES) & np.isin(sources, list(found.values()))
    return dict(sorted(copies.items()))


@dataclass(frozen=True)
class _Search:
    images: Images
    pool: Images

    def nearest(self, rows: np.ndarray, among: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """For each of `rows`, the similarities and pool rows of its `count` nearest in `among`, nearest first."""
        count = min(count, len(among))
        similarity, found = np.empty((len(rows), count), np.float32), np.empty((len(rows), count), np.int64)
        for part in pieces(len(rows), 16384):
            queries = self._directions(self.images, rows[part])
            best, places = queries[:, :0], queries[:, :0].long()
            for piece in pieces(len(among), 2048):
                scores = queries @ self._directions(self.pool, among[piece]).T
                top, where = scores.topk(min(count, scores.shape[1]))
                best, places = torch.cat([best, top], dim=1), torch.cat([places, where + piece.start], dim=1)
                best, kept = best.topk(count)
                places = places.gather(1, kept)
            similarity[part], found[part] = best.cpu().numpy(), among[places.cpu().numpy()]
        return similarity, found

    def confirmed(self, rows: np.ndarray, sources: np.ndarray) -> NearCopies:
        gap = self._mismatch(rows, sources)
        tiny = self.pool.pixels.shape[1] < TINY_SIDE
        copy = gap < (TINY_SURELY if tiny else SURELY)
        doubtful = ~copy & (gap < 2 * LENIENCE) & (not tiny)  # Unrelated pictures have a squared mismatch of 2.
        ranked = self.nearest(rows[doubtful], self._sample, SAMPLE)[1]
        usual = np.mean([self._mismatch(rows[doubtful], ranked[:, int(at * ranked.shape[1])]) for at in OTHERS], axis=0)
        copy[doubtful] = gap[doubtful] < LENIENCE * usual**2
        return dict(zip(rows[copy].tolist(), sources[copy].tolist(), strict=True))

    def _mismatch(self, rows: np.ndarray, sources: np.ndarray) -> np.ndarray:
        gap = np.empty(len(rows))
        for part in pieces(len(rows), 64):
            gap[part] = mismatch(self.images.pixels[rows[part]], self.pool.pixels[sources[part]])
        return gap

    @cached_property
    def _sample(self) -> np.ndarray:
        return evenly(len(self.pool.pixels), SAMPLE)

    @cached_property
    def _centres(self) -> dict[str, np.ndarray]:
        features = self.pool.features
        return {name: features.view(name)[self._sample].mean(0) for name in (OBJECT, LAYOUT) if name in features.widths}

    def _directions(self, images: Images, rows: np.ndarray) -> Tensor:
        views = [unit(images.features.view(name)[rows] - centre) for name, centre in self._centres.items()]
        return torch.from_numpy(np.hstack(views)).to(device())
