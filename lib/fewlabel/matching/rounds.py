"""Matching proper: beliefs and a classifier correct each other. Eq. 7 and 8 of docs/method.md."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from .. import constants
from .labelled import Labelled
from .prior import Prior
from .ridge import Ridge
from .sizes import balance

SETTLED = 0.001
"""The share of labels that may still change in a last round."""


@dataclass(frozen=True)
class Round:
    """But for what they leave out, the logits are `embedding @ weight + bias`, plus the anchored prior."""

    logits: Tensor
    weight: Tensor
    bias: Tensor


class Rounds:
    def __init__(self, embedding: Tensor, taught: np.ndarray, known: Tensor, trust: float, most: int) -> None:
        """The classifier learns from the `taught` rows. Those not `known` teach no class, and count in none."""
        self.ridge, self.known, self.most = Ridge(embedding, torch.tensor(taught)), known, most
        self.anchor = trust * constants.ANCHOR + (1 - trust) * constants.ANCHOR_WITHOUT_TRUST

    def settle(self, prior: Prior, labelled: Labelled, sizes: Tensor | None) -> Round:
        logits = prior.logs + balance(prior.logs, self.known, sizes)
        for _ in range(self.most):
            last = self._round(logits, prior, labelled, sizes)
            changed = (last.logits.argmax(dim=1) != logits.argmax(dim=1)).float().mean()
            logits = last.logits
            if changed < SETTLED:
                break
        return last

    def _round(self, logits: Tensor, prior: Prior, labelled: Labelled, sizes: Tensor | None) -> Round:
        beliefs = logits.softmax(dim=1).clamp_(min=1e-20)  # Denormal numbers are a hundred times slower.
        beliefs.mul_(self.known[:, None]).index_copy_(0, labelled.rows, labelled.targets)
        targets = beliefs[self.ridge.rows]
        weight, intercept = self.ridge.fit(targets)
        scores = self.ridge.left_out(targets, weight, intercept)
        # Small classes score low under least squares. Left so, they would shrink round by round.
        typical = (torch.einsum("nc,nc->c", scores, beliefs) / beliefs.sum(dim=0)).clamp(min=0.05)
        scale = constants.SHARPNESS / typical
        logits = scores.mul_(scale).add_(prior.logs, alpha=self.anchor)
        bias = balance(logits, self.known, sizes)
        return Round(logits.add_(bias), scale * weight, scale * intercept + bias)
