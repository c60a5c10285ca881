"""How well a kernel, the dot products among the labelled images, explains their labels."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from .. import constants

MOST_ROWS = 200
SPLITS = 8
SHARPNESSES = torch.logspace(1, 4.5, 8, base=2)[:, None, None]


def comparable_rows(given: np.ndarray) -> np.ndarray:
    """Labelled rows to weigh evidence on: of classes that have two to compare, if there are two such."""
    rows = np.flatnonzero(given >= 0)
    each = max(4, MOST_ROWS // (given.max() + 1))
    by_class = np.split(rows[np.argsort(given[rows], kind="stable")], np.bincount(given[rows]).cumsum()[:-1])
    usable = [members[:each] for members in by_class if len(members) > 1]
    return np.concatenate(usable)[:MOST_ROWS] if len(usable) > 1 else np.empty(0, np.int64)


def log_evidence(kernels: Tensor, labels: Tensor) -> Tensor:
    """For each kernel, the log marginal likelihood of a Gaussian process at its best scale and noise.

    Rasmussen and Williams (2006), Eq. 5.8, up to a constant.
    """
    targets, best = _centred(labels), torch.tensor(-torch.inf)
    for noise in constants.NOISES:
        factors = torch.linalg.cholesky(kernels + noise * torch.eye(len(labels)))
        misfit = torch.linalg.solve_triangular(factors, targets, upper=False).square().sum(dim=(1, 2))
        best = best.maximum(-len(labels) / 2 * misfit.log() - factors.diagonal(dim1=1, dim2=2).log().sum(dim=1))
    return min(constants.EVIDENCE_WEIGHT, targets.shape[1]) * best


def left_out_likelihood(kernel: Tensor, labels: Tensor) -> float:
    """The log probability that a ridge probe gives each label when fitted to the others, at its best sharpness."""
    targets = _centred(labels)
    inverse = torch.linalg.inv(kernel + constants.RIDGE_PENALTY * torch.eye(len(labels)))
    scores = targets - inverse @ targets / inverse.diag()[:, None]
    return float((SHARPNESSES * scores).log_softmax(dim=2)[:, targets > 0].sum(dim=1).max())


def agreement(kernel: Tensor, to_pool: Tensor, labels: Tensor) -> float:
    """How often the class means of one half of the labels give a pool image the class that the other half's do.

    Where a domain masks the classes, the answer depends on which domains a half happens to hold.
    """
    members, random, agreed = (_centred(labels) > 0).float(), np.random.default_rng(0), []
    for _ in range(SPLITS):
        order = torch.tensor(random.permutation(len(labels)))
        turn = members[order].cumsum(dim=0)[order.argsort()] % 2
        halves = (members * turn, members * (1 - turn))
        first, second = ((to_pool @ half / (half * (kernel @ half)).sum(dim=0).sqrt()).argmax(dim=1) for half in halves)
        agreed.append(float((first == second).float().mean()))
    return float(np.mean(agreed))


def _centred(labels: Tensor) -> Tensor:
    targets = F.one_hot(labels.unique(return_inverse=True)[1]).float()
    return targets - targets.mean(dim=0)
