"""Estimating how large each class is, and holding predictions to it: Eq. 6 of docs/method.md."""

import torch
from torch import Tensor
from torch.nn import functional as F

from .. import constants
from .labelled import Labelled


def estimate_sizes(prior: Tensor, free: Tensor, counted: Tensor, labelled: Labelled) -> Tensor:
    """Each class's share of the `counted` rows, moved towards equal by as much as chance can explain.

    They are counted in the `prior` logits, and in those of rounds that left the sizes `free`.
    """
    first, last = (torch.bincount(each.argmax(dim=1), counted, minlength=each.shape[1]) + 1 for each in (prior, free))
    evenness = float(torch.special.entr(first / first.sum()).sum().exp()) / len(first)
    logs = first.log().lerp(last.log(), evenness**constants.EVENNESS_POWER)
    enough = max(constants.ENOUGH_LABELS, labelled.per_class)
    return shrunk(logs, constants.SIZE_NOISE * (enough / labelled.counts).sqrt()).softmax(dim=0)


def shrunk(values: Tensor, noises: Tensor) -> Tensor:
    """James-Stein: what is left of each value's departure from the typical one, given the deviation of its error."""
    weights = F.normalize(noises**-2, p=1, dim=0)
    spread = weights @ (values - weights @ values).square() / (1 - weights @ weights)
    errors = max(0, len(values) - 3) / (len(values) - 1) * noises.square()
    real = (spread - weights @ errors).clamp(min=0)
    kept = real / (real + errors).clamp(min=1e-12)
    return kept * (values - F.normalize(kept, p=1, dim=0) @ values)


def balance(logits: Tensor, counted: Tensor, sizes: Tensor | None, iterations: int = 10) -> Tensor:
    """The bias that moves the class sizes among `counted` rows to `sizes` (Sinkhorn scaling; Cuturi, 2013)."""
    if sizes is None:
        return torch.zeros(logits.shape[1])
    probabilities = logits.softmax(dim=1).clamp_(min=1e-20)
    factors = torch.ones_like(sizes)
    for _ in range(iterations):
        factors = sizes / ((counted / (probabilities @ factors)) @ probabilities)
        factors = (factors / factors.max()).clamp(min=1e-12)
    return factors.log()
