"""Making confidence mean something, without any hidden labels."""

import torch
from torch import Tensor

from ..storage.arrays import evenly

ERROR_PER_DISAGREEMENT = 1.1
DISAGREEMENT_WORTH = 300
"""As evidence of the error rate, in held-out labels."""
CONTENDERS = 5
"""Doubt lies among the top few classes. Spread over a hundred, it would swamp the clear cases."""
ALSO_RAN_PENALTY = 8.0


def calibrated(logits: Tensor, sharpness: float) -> Tensor:
    last_contender = logits.topk(min(CONTENDERS, logits.shape[1])).values[:, -1:]
    return (sharpness * logits - ALSO_RAN_PENALTY * (logits < last_contender)).softmax(dim=1)


def fit_sharpness(logits: Tensor, accuracy: float) -> float:
    """The sharpness at which these logits' mean confidence is `accuracy`."""
    sample, low, high = logits[evenly(len(logits), 10_000)], 0.01, 10.0
    for _ in range(20):
        middle = (low * high) ** 0.5
        low, high = (low, middle) if calibrated(sample, middle).amax(dim=1).mean() > accuracy else (middle, high)
    return middle


def disagreement(first: Tensor, second: Tensor) -> float:
    return float(1 - torch.einsum("nc,nc->n", first, second).mean())


def estimate_accuracy(disagreement: float, held_out_right: Tensor) -> float:
    """From how often runs on separate halves of the labels disagree, and their record on the other half."""
    error = ERROR_PER_DISAGREEMENT * disagreement / (1 + disagreement)
    wrong = float((~held_out_right).sum())
    return 1 - (DISAGREEMENT_WORTH * error + wrong) / (DISAGREEMENT_WORTH + len(held_out_right))
