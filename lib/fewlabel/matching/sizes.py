"""Estimating how large each class is, and holding predictions to it."""

import torch
from torch import Tensor
from torch.nn import functional as F


def balance(logits: Tensor, counted: Tensor, sizes: Tensor, iterations: int = 10) -> Tensor:
    """The bias that moves the class sizes among `counted` rows to `sizes` (Sinkhorn)."""
    probabilities = logits.softmax(dim=1).clamp_(min=1e-20)
    factors = torch.ones_like(sizes)
    for _ in range(iterations):
        mass = (counted / (probabilities @ factors)) @ probabilities / counted.sum()
        factors = sizes / mass
        factors = (factors / factors.max()).clamp(min=1e-12)
    return factors.log()


def counted_sizes(logits: Tensor, counted: Tensor) -> Tensor:
    """Each class's share of the `counted` rows. None is zero."""
    counts = torch.bincount(logits.argmax(dim=1), counted, minlength=logits.shape[1]) + 1
    return counts / counts.sum()


def real_shares(sizes: Tensor, noises: Tensor) -> Tensor:
    """James-Stein: how much of each log size's departure its error, of deviation `noises`, cannot explain."""
    logs, weights = sizes.log(), F.normalize((noises + 1e-6) ** -2, p=1, dim=0)
    spread = weights @ (logs - weights @ logs).square() / (1 - weights @ weights)
    errors = max(0, len(sizes) - 3) / (len(sizes) - 1) * noises.square()
    real = (spread - weights @ errors).clamp(min=0)
    return real / (real + errors).clamp(min=1e-12)


def shrunk(sizes: Tensor, real: Tensor) -> Tensor:
    """Each size, moved towards the typical one until its `real` share of the difference is left."""
    logs = sizes.log()
    return (real * (logs - real @ logs / real.sum())).softmax(dim=0)
