"""The given labels, and what they say on their own."""

import numpy as np
import torch
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits
from torch import Tensor
from torch.nn import functional as F

from .graph import Graph

PROBE_PENALTY = 0.2
LOGISTIC_PENALTY = 0.02
STEADY_FROM = 4
MOST_LOGISTIC_WORK = 100_000_000
"""Labels times classes times iterations."""


class Labels:
    def __init__(self, given: np.ndarray) -> None:
        """`given` holds a class for each labelled row, and -1 for the rest. Every class occurs."""
        self.given = given
        self.rows = torch.tensor(np.flatnonzero(given >= 0))
        self.classes = torch.tensor(given[given >= 0])
        self.targets = F.one_hot(self.classes).float()
        self.counts = self.targets.sum(dim=0)
        self.per_class = 1 / float(self.counts.reciprocal().mean())
        """The harmonic mean, as the classes with fewest are the hard ones."""
        self.steadiness = min(1, self.per_class / STEADY_FROM) ** 0.5
        """Below 1 where there are so few that what they say is noisier than usual."""
        self.weights = (self.counts.mean() / self.counts)[self.classes]
        """They make each class count the same, however many labels it has."""

    def flow(self, graph: Graph) -> Tensor:
        """How much of each class reaches each image."""
        seeds = torch.zeros(len(self.given), self.targets.shape[1]).index_copy_(0, self.rows, self.targets)
        return graph.spread(seeds, 0.97, 40)

    def probe(self, vectors: Tensor) -> Tensor:
        """The weights of a ridge probe, from a vector for each label."""
        weighted = self.weights[:, None] * vectors
        gram = (weighted.T @ vectors).double() + PROBE_PENALTY * torch.eye(vectors.shape[1])
        return torch.linalg.solve(gram, (weighted.T @ self.targets).double()).float()

    def logistic_probe(self, embedding: Tensor) -> Tensor:
        """The weights of a logistic probe, which is slower than ridge, but better with many labels and classes."""
        vectors = embedding[self.rows]
        start = 10 * self.probe(vectors)

        def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
            weight = torch.tensor(flat).float().view(start.shape)
            logs = (vectors @ weight).log_softmax(dim=1)
            misfit = F.nll_loss(logs, self.classes, reduction="none") @ self.weights
            gradient = vectors.T @ logs.exp_().sub_(self.targets).mul_(self.weights[:, None])
            penalty = LOGISTIC_PENALTY / 2 * weight.square().sum()
            return float(misfit + penalty), (gradient + LOGISTIC_PENALTY * weight).ravel().double().numpy()

        iterations = int(np.clip(MOST_LOGISTIC_WORK // self.targets.numel(), 3, 40))
        with threadpool_limits(1, "blas"):  # Its idle threads would spin against torch's.
            best = minimize(
                loss_and_gradient, start.ravel().numpy(), jac=True, method="L-BFGS-B", options={"maxiter": iterations}
            )
        return torch.tensor(best.x).float().view(start.shape)

    def halves(self, seed: int) -> tuple["Labels", "Labels"]:
        """Two sets of labels that share only those of classes with a single one."""
        first, second, random = self.given.copy(), self.given.copy(), np.random.default_rng(seed)
        for label in range(self.targets.shape[1]):
            if len(rows := random.permutation(self.rows[self.classes == label].numpy())) > 1:
                first[rows[1::2]], second[rows[::2]] = -1, -1
        return Labels(first), Labels(second)
