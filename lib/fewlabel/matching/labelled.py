"""The labelled images, and the probes that they give on their own."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from .. import constants
from ..inputs.answers import UNLABELLED

MOST_LOGISTIC_WORK = 100_000_000
"""Labels times classes times iterations."""


class Labelled:
    def __init__(self, given: np.ndarray) -> None:
        """`given` holds a class for each labelled row, and a negative number for the rest. Every class occurs."""
        self.given = given
        self.rows = torch.tensor(np.flatnonzero(given >= 0))
        self.classes = torch.tensor(given[given >= 0])
        self.targets = F.one_hot(self.classes).float()
        self.counts = self.targets.sum(dim=0)
        self.per_class = 1 / float(self.counts.reciprocal().mean())
        """The harmonic mean, as the classes with fewest are the hard ones."""
        self.weights = (self.counts.mean() / self.counts)[self.classes]
        """They make each class count the same, however many labels it has."""

    def ridge_probe(self, vectors: Tensor) -> Tensor:
        """Its weights, from a vector for each label."""
        roots = self.weights.sqrt()[:, None]
        inputs, targets = roots * vectors, roots * self.targets
        penalty = constants.RIDGE_PENALTY * torch.eye(min(inputs.shape))
        if len(inputs) < inputs.shape[1]:  # The same solution, from the smaller system.
            return inputs.T @ torch.linalg.solve(inputs @ inputs.T + penalty, targets)
        return torch.linalg.solve(inputs.T @ inputs + penalty, inputs.T @ targets)

    def logistic_probe(self, embedding: Tensor) -> Tensor:
        """Its weights. It is slower than ridge, but better with many labels and classes."""
        vectors = embedding[self.rows]
        weight = (constants.SHARPNESS * self.ridge_probe(vectors)).contiguous()

        def loss() -> Tensor:
            logs = (vectors @ weight).log_softmax(dim=1)
            misfit = F.nll_loss(logs, self.classes, reduction="none") @ self.weights
            errors = logs.exp_().sub_(self.targets).mul_(self.weights[:, None])
            weight.grad = vectors.T @ errors + constants.LOGISTIC_PENALTY * weight
            return misfit + constants.LOGISTIC_PENALTY / 2 * weight.square().sum()

        iterations = int(np.clip(MOST_LOGISTIC_WORK // self.targets.numel(), 3, 30))
        torch.optim.LBFGS([weight], max_iter=iterations, history_size=8, line_search_fn="strong_wolfe").step(loss)
        return weight.detach()

    def halves(self, seed: int) -> tuple["Labelled", "Labelled"]:
        """Two sets of labels that share only those of classes with a single one."""
        rows = np.random.default_rng(seed).permutation(self.rows.numpy())
        rows = rows[np.argsort(self.given[rows], kind="stable")]
        rows = rows[self.counts.numpy()[self.given[rows]] > 1]
        first, second = self.given.copy(), self.given.copy()
        first[rows[1::2]] = second[rows[::2]] = UNLABELLED
        return Labelled(first), Labelled(second)
