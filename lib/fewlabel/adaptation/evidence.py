"""How well a similarity explains the few labels: a Gaussian process's marginal likelihood."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

NOISES = torch.tensor([0.03, 0.1, 0.3, 1.0], dtype=torch.float64)[:, None]
MOST_WITNESSES, MOST_PER_CLASS = 300, 25


def witnesses(given: np.ndarray) -> np.ndarray:
    """Labelled rows to weigh evidence on. A class counts only if it has two to compare."""
    by_class = [np.flatnonzero(given == label)[:MOST_PER_CLASS] for label in range(given.max() + 1)]
    return np.concatenate([np.empty(0, np.int64), *(rows for rows in by_class if len(rows) > 1)])[:MOST_WITNESSES]


def log_evidence(kernel: Tensor, labels: Tensor) -> float:
    """Per class, at the best scale and noise, up to a constant."""
    targets = F.one_hot(labels).double()
    lengths = kernel.diag().clamp(min=1e-12).sqrt()
    values, vectors = torch.linalg.eigh((kernel / lengths / lengths[:, None]).double())
    energy = (vectors.T @ (targets - targets.mean(dim=0))).square().sum(dim=1)
    variances = values.clamp(min=0) + NOISES
    misfit = len(labels) * (energy / variances).sum(dim=1).log() + variances.log().sum(dim=1)
    return float(-misfit.min() / 2)
