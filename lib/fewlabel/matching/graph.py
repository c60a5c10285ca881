"""The neighbour graph, and smoothing over it: Eq. 3 of docs/method.md."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from .. import constants
from ..storage.arrays import pieces


def edge_weights(similarities: Tensor) -> Tensor:
    """For each row's neighbours, nearest first. The cube is from Iscen et al. (2019)."""
    ranks = torch.arange(similarities.shape[1], device=similarities.device)
    return (similarities.clamp(min=0) ** 3 + 1e-6) / (2 + ranks).sqrt()


class Graph:
    def __init__(self, embedding: Tensor, candidates: np.ndarray) -> None:
        """Keep, of each image's candidates from all views, those nearest in the embedding."""
        from scipy import sparse  # `predict` needs only the edge weights, and starts sooner without it.

        count, degree = len(embedding), min(constants.DEGREE, candidates.shape[1])
        self.neighbours = torch.empty(count, degree, dtype=torch.int64)
        self.similarities = torch.empty(count, degree)
        for rows in pieces(count, 8192):
            others = torch.from_numpy(np.sort(candidates[rows], axis=1)).long()
            similarity = _dot_products(embedding[rows], embedding, others)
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

    def smooth(self, source: Tensor) -> Tensor:
        """Steps towards the solution of `x = reach * W x + (1 - reach) * source` (Zhou et al., 2004)."""
        values, weights = source, constants.REACH * self._weights
        for _ in range(constants.STEPS):
            values = F.embedding_bag(self._columns, values, self._starts, mode="sum", per_sample_weights=weights)
            values.add_(source, alpha=1 - constants.REACH)
        return values


def _dot_products(vectors: Tensor, table: Tensor, chosen: Tensor) -> Tensor:
    """Of each vector with its chosen rows of the table.

    They are the gradient of a weighted sum of those rows, whose kernel, unlike a gather, copies none of them.
    """
    with torch.enable_grad():
        weights = torch.zeros(chosen.shape, requires_grad=True)
        sums = F.embedding_bag(chosen, table, mode="sum", per_sample_weights=weights)
        return torch.autograd.grad(sums, weights, vectors)[0]
