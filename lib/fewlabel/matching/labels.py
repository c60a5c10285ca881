"""The given labels, and what they say on their own."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from .graph import Graph

PROBE_PENALTY = 0.3


class Labels:
    def __init__(self, given: np.ndarray) -> None:
        """`given` holds a class for each labelled row, and -1 for the rest. Every class occurs."""
        self.given = given
        self.rows = torch.tensor(np.flatnonzero(given >= 0))
        self.classes = torch.tensor(given[given >= 0])
        self.targets = F.one_hot(self.classes).float()

    def flow(self, graph: Graph) -> Tensor:
        """How much of each class reaches each image."""
        seeds = torch.zeros(len(self.given), self.targets.shape[1]).index_copy_(0, self.rows, self.targets)
        return graph.spread(seeds, 0.97, 40)

    def probe(self, embedding: Tensor) -> Tensor:
        """The weights of a ridge probe, with each class counting the same however many labels it has."""
        counts, vectors = self.targets.sum(dim=0), embedding[self.rows]
        weighted = (counts.mean() / counts)[self.classes, None] * vectors
        gram = (weighted.T @ vectors).double() + PROBE_PENALTY * torch.eye(vectors.shape[1])
        return torch.linalg.solve(gram, (weighted.T @ self.targets).double()).float()

    def halves(self, seed: int) -> tuple["Labels", "Labels"]:
        """Two sets of labels that share only those of classes with a single one."""
        first, second, random = self.given.copy(), self.given.copy(), np.random.default_rng(seed)
        for label in range(self.targets.shape[1]):
            if len(rows := random.permutation(self.rows[self.classes == label].numpy())) > 1:
                first[rows[1::2]], second[rows[::2]] = -1, -1
        return Labels(first), Labels(second)
