"""Estimating how large each class is, and holding predictions to it."""

import torch
from torch import Tensor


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


def real_share(sizes: Tensor, noise: float) -> float:
    """James-Stein: how much of the log sizes' spread errors of size `noise` cannot explain."""
    explained = max(0, len(sizes) - 3) / (len(sizes) - 1) * noise**2
    return max(0.0, 1 - explained / max(float(sizes.log().var()), 1e-12))
