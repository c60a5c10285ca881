"""Estimating how large each class is, and holding predictions to it."""

import torch
from torch import Tensor


def balance(logits: Tensor, counted: Tensor, sizes: Tensor, strength: float = 1.0, iterations: int = 10) -> Tensor:
    """The bias that moves the class sizes among `counted` rows to `sizes` (Sinkhorn), or part of the way."""
    probabilities = logits.softmax(dim=1).clamp_(min=1e-20)
    factors = torch.ones_like(sizes)
    for _ in range(iterations):
        mass = (counted / (probabilities @ factors)) @ probabilities / counted.sum()
        factors = (sizes / mass) ** strength
        factors = (factors / factors.max()).clamp(min=1e-12)
    return factors.log()


def shrink_to_equal(sizes: Tensor, noise: float) -> Tensor:
    """James-Stein: keep as much of the log sizes' spread as errors of size `noise` cannot explain."""
    logs = sizes.clamp(min=1e-6).log()
    explained = max(0, len(sizes) - 3) / (len(sizes) - 1) * noise**2
    kept = (1 - explained / logs.var().clamp(min=1e-12)).clamp(min=0)
    return (kept * logs).softmax(dim=0)
