"""The neighbour graph, and spreading values over it."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ..storage.arrays import pieces

DEGREE = 10


def edge_weights(similarities: Tensor) -> Tensor:
    """For each row's neighbours, nearest first."""
    ranks = torch.arange(similarities.shape[1], device=similarities.device)
    return (similarities.clamp(min=0) ** 3 + 1e-6) / (2 + ranks).sqrt()


class Graph:
    def __init__(self, embedding: Tensor, candidates: np.ndarray) -> None:
        """Keep, of each image's candidates from all views, those nearest in the embedding."""
        from scipy import sparse  # `predict` needs only the edge weights, and starts sooner without it.

        count, degree = len(embedding), min(DEGREE, candidates.shape[1])
        self.neighbours = torch.empty(count, degree, dtype=torch.int64)
        self.similarities = torch.empty(count, degree)
        for rows in pieces(count, 128):
            others = torch.tensor(candidates[rows]).long().sort(dim=1).values
            similarity = (F.embedding(others, embedding) @ embedding[rows, :, None])[..., 0]
            useless = (others == torch.arange(rows.start, rows.stop)[:, None]) | (others == others.roll(1, 1))
            self.similarities[rows], order = similarity.masked_fill(useless, -1).topk(degree)
            self.neighbours[rows] = others.gather(1, order)

        weights = edge_weights(self.similarities).numpy().ravel()
        starts = np.arange(count + 1) * degree
        edges = sparse.csr_array((weights, self.neighbours.numpy().ravel(), starts), (count, count))
        edges = edges + edges.T
        self._columns, self._starts = torch.tensor(edges.indices).int(), torch.tensor(edges.indptr[:-1]).int()
        scale = (edges.sum(axis=1) ** -0.5).astype(np.float32)
        self._weights = torch.tensor(edges.data * np.repeat(scale, np.diff(edges.indptr)) * scale[edges.indices])

    def spread(self, source: Tensor, reach: float, steps: int) -> Tensor:
        """Towards the solution of `x = reach * W x + (1 - reach) * source` (Zhou et al., 2004)."""
        values, weights = source, reach * self._weights
        for _ in range(steps):
            values = F.embedding_bag(self._columns, values, self._starts, mode="sum", per_sample_weights=weights)
            values.add_(source, alpha=1 - reach)
        return values
