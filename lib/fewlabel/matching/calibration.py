"""Confidence: the one place where logits become probabilities."""

import numpy as np
import torch
from torch import Tensor

from ..inputs.answers import UNLABELLED
from ..storage.arrays import evenly

CONTENDERS = 5
FEWEST_UNLABELLED = 50


def calibrated(logits: Tensor, sharpness: float, tail: float = 0.0) -> Tensor:
    """`tail` is taken from the logits of all but the top few classes."""
    last_contender = logits.topk(min(CONTENDERS, logits.shape[1])).values[:, -1:]
    return (sharpness * logits - tail * (logits < last_contender)).softmax(dim=1)


def guessed_rows(given: np.ndarray, unknown: np.ndarray) -> np.ndarray:
    """A sample of the images that confidence is about. A classifier is surer of those whose labels it was told."""
    guessed = ~unknown & (given == UNLABELLED)
    rows = np.flatnonzero(guessed if guessed.sum() >= FEWEST_UNLABELLED else ~unknown)
    return rows[evenly(len(rows), 5000)]


def fit_sharpness(logits: Tensor, accuracy: float) -> float:
    """The sharpness at which these logits' mean confidence is `accuracy`."""
    low, high = 1e-4, 100.0
    for _ in range(20):
        middle = (low * high) ** 0.5
        low, high = (low, middle) if calibrated(logits, middle).amax(dim=1).mean() > accuracy else (middle, high)
    return middle


def calibrate(logits: Tensor, rows: np.ndarray, accuracy: float) -> tuple[float, Tensor]:
    """The sharpness that gives the `rows` this accuracy, and every image's probabilities."""
    sharpness = fit_sharpness(logits[torch.from_numpy(rows)], accuracy)
    return sharpness, calibrated(logits, sharpness)
