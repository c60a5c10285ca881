"""How well a set of features explains the few labels."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

MOST_WITNESSES = 400
SPLITS = 8
NOISES = torch.tensor([0.03, 0.1, 0.3, 1.0], dtype=torch.float64)[:, None]
SHARPNESSES = torch.tensor([2.0, 3, 4, 6, 8, 11, 16, 22])[:, None, None]


def witnesses(given: np.ndarray) -> np.ndarray:
    """Labelled rows to weigh evidence on: of classes that have two to compare, if there are two such."""
    each = max(4, MOST_WITNESSES // (given.max() + 1))
    by_class = [np.flatnonzero(given == label)[:each] for label in range(given.max() + 1)]
    usable = [rows for rows in by_class if len(rows) > 1]
    return np.concatenate(usable)[:MOST_WITNESSES] if len(usable) > 1 else np.empty(0, np.int64)


def marginal_likelihood(features: Tensor, labels: Tensor) -> float:
    """Of a linear Gaussian process at its best scale and noise: a log, per class, up to a constant."""
    values, vectors = torch.linalg.eigh((features @ features.T).double())
    energy = (vectors.T @ _centred(labels).double()).square().sum(dim=1)
    variances = values.clamp(min=0) + NOISES
    misfit = len(labels) * (energy / variances).sum(dim=1).log() + variances.log().sum(dim=1)
    return float(-misfit.min() / 2)


def left_out_likelihood(features: Tensor, labels: Tensor) -> float:
    """The log probability that a probe gives each label when fitted to the others."""
    targets = _centred(labels)
    inverse = torch.linalg.inv(features @ features.T + 0.3 * torch.eye(len(labels)))
    scores = targets - inverse @ targets / inverse.diag()[:, None]
    likelihoods = (SHARPNESSES * scores).log_softmax(dim=2)[:, torch.arange(len(labels)), labels]
    return float(likelihoods.sum(dim=1).max())


def agreement(features: Tensor, labels: Tensor, pool: Tensor) -> float:
    """How often the class means of one half of the labels give an image the class that the other half's do.

    Where a domain masks the classes, the answer depends on which domains a half happens to hold.
    """
    members, random, agreed = F.one_hot(labels.unique(return_inverse=True)[1]).T, np.random.default_rng(0), []
    for _ in range(SPLITS):
        order = torch.tensor(random.permutation(len(labels)))
        turn = members[:, order].cumsum(dim=1) % 2
        means = [F.normalize((members[:, order] * (turn == half)).float() @ features[order], dim=1) for half in (0, 1)]
        agreed.append(((pool @ means[0].T).argmax(dim=1) == (pool @ means[1].T).argmax(dim=1)).float().mean())
    return float(np.mean(agreed))


def _centred(labels: Tensor) -> Tensor:
    targets = F.one_hot(labels).float()
    return targets - targets.mean(dim=0)
