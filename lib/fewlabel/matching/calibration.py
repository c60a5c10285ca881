"""Making confidence mean something, without any hidden labels."""

import torch
from torch import Tensor

from ..storage.arrays import evenly

DISAGREEMENT_PER_ERROR = 1.1
"""Two runs on half the labels each disagree a little more often than one run on all of them errs."""
DISAGREEMENT_WORTH = 300
"""As evidence of the error rate, in held-out labels."""


def estimate_accuracy(first: Tensor, second: Tensor, held_out_right: Tensor) -> float:
    """From two runs' probabilities, each given half of the labels, and their record on the other half."""
    error = float(1 - torch.einsum("nc,nc->n", first, second).mean()) / DISAGREEMENT_PER_ERROR
    wrong = float((~held_out_right).sum())
    return 1 - (DISAGREEMENT_WORTH * error + wrong) / (DISAGREEMENT_WORTH + len(held_out_right))


def sharpness_for(logits: Tensor, confidence: float) -> float:
    """The factor on `logits` that gives them this mean confidence."""
    sample = logits[evenly(len(logits), 10_000)]
    low, high = 0.01, 4.0
    for _ in range(20):
        middle = (low * high) ** 0.5
        too_sure = (middle * sample).softmax(dim=1).amax(dim=1).mean() > confidence
        low, high = (low, middle) if too_sure else (middle, high)
    return middle
