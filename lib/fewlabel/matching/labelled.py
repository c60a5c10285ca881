"""The labelled images, and the probes that they give on their own."""

from functools import cache

import numpy as np
import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor
from torch.nn import functional as F

from .. import constants
from ..inputs.answers import UNLABELLED

MOST_LOGISTIC_WORK = 100_000_000
"""Labels times classes times iterations."""

_thread_pools = cache(ThreadpoolController)


class Labelled:
    def __init__(self, given: np.ndarray, answered: np.ndarray | None = None) -> None:
        """`given` holds a class for each labelled row, and a negative number for the rest. Every class occurs.

        `answered` marks the rows that a person labelled, if others only stand in for a class that has no label.
        """
        self.given, self.answered = given, given >= 0 if answered is None else answered
        self.rows = torch.tensor(np.flatnonzero(given >= 0))
        self.real = torch.tensor(self.answered[given >= 0])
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
        from scipy.optimize import minimize  # `predict` starts sooner without it.

        vectors = embedding[self.rows]
        start = constants.SHARPNESS * self.ridge_probe(vectors)

        def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            weight = torch.tensor(flat).float().view(start.shape)
            logs = (vectors @ weight).log_softmax(dim=1)
            misfit = F.nll_loss(logs, self.classes, reduction="none") @ self.weights
            errors = logs.exp_().sub_(self.targets).mul_(self.weights[:, None])
            gradient = vectors.T @ errors + constants.LOGISTIC_PENALTY * weight
            return float(
                misfit + constants.LOGISTIC_PENALTY / 2 * weight.square().sum()
            ), gradient.ravel().double().numpy()

        # torch.optim takes seconds to import what it needs.
        options = {"maxiter": int(np.clip(MOST_LOGISTIC_WORK // self.targets.numel(), 3, 30)), "maxcor": 5}
        with _thread_pools().limit(limits=1, user_api="blas"):  # Idle threads would spin against torch's.
            best = minimize(loss, start.ravel().numpy(), jac=True, method="L-BFGS-B", options=options)
        return torch.tensor(best.x).float().view(start.shape)

    def halves(self, seed: int) -> tuple["Labelled", "Labelled"]:
        """Two sets of labels that share only those of classes with a single one."""
        rows = np.random.default_rng(seed).permutation(self.rows.numpy())
        rows = rows[np.argsort(self.given[rows], kind="stable")]
        rows = rows[self.counts.numpy()[self.given[rows]] > 1]
        first, second = self.given.copy(), self.given.copy()
        first[rows[1::2]] = second[rows[::2]] = UNLABELLED
        return Labelled(first, self.answered), Labelled(second, self.answered)
