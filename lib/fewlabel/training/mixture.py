"""Two Gaussians for each class's scores (DYMatch, Eq. 19), all fitted at once."""

import torch
from torch import Tensor

ITERATIONS = 16
VARIANCE_FLOOR = 1e-6


def fit_mixtures(scores: Tensor, valid: Tensor, iterations: int = ITERATIONS) -> tuple[Tensor, Tensor, Tensor]:
    """The weights, means and variances of two components for each row, by EM.

    The means start at the row's extremes and the variances at its variance; from unit variance EM
    stalls. The number of iterations is fixed, so that a GPU never reports back.
    """
    x, present = scores.double(), valid.double()
    powers = torch.stack([present, present * x, present * x * x], dim=1)
    totals = powers.sum(dim=2)
    size, mean, variance = _moments(totals[:, None])
    low, high = x.masked_fill(~valid, 1).amin(dim=1), x.masked_fill(~valid, 0).amax(dim=1)
    mean = torch.stack([low, high], dim=1)
    size, variance = size.expand(-1, 2), variance.expand(-1, 2)
    for _ in range(iterations):
        # A component's log density is a quadratic in the score, and so is the log odds of the two.
        slope = mean / variance
        quadratic = torch.stack([(size * size / variance).log() - mean * slope, 2 * slope, -1 / variance], dim=2)
        upper = torch.sigmoid(quadratic.diff(dim=1) @ powers / 2)
        sums = upper @ powers.mT
        size, mean, variance = _moments(torch.cat([totals[:, None] - sums, sums], dim=1))
    return size / size.sum(dim=1, keepdim=True), mean, variance


def positive_mode(scores: Tensor, valid: Tensor) -> Tensor:
    """Eq. 20: each row's score of highest density in the component with the higher mean."""
    mean = fit_mixtures(scores, valid)[1].amax(dim=1, keepdim=True)
    nearest = (scores - mean).abs().masked_fill(~valid, torch.inf).argmin(dim=1, keepdim=True)
    return scores.gather(1, nearest)[:, 0]


def _moments(sums: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    size = sums[..., 0].clamp(min=1e-9)
    mean = sums[..., 1] / size
    return size, mean, (sums[..., 2] / size - mean * mean).clamp(min=0) + VARIANCE_FLOOR
