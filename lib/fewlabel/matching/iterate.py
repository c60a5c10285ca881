"""The default matching: spread the labels over the graph, then let a classifier and the graph correct each other."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from .graph import Graph
from .ridge import Ridge, probe
from .sizes import balance, shrink_to_equal

LOGIT_SCALE = 10.0
START_WEIGHT = 0.7
SMOOTHING = 0.3
PENALTY = 0.15
LOOSE_BALANCE = 0.3


@dataclass(frozen=True)
class Labels:
    rows: Tensor
    targets: Tensor

    @classmethod
    def of(cls, given: np.ndarray, classes: int) -> "Labels":
        rows = np.flatnonzero(given >= 0)
        return cls(torch.tensor(rows), F.one_hot(torch.tensor(given[rows]), classes).float())


@dataclass(frozen=True)
class Round:
    """The logits are `(1 - SMOOTHING) * embedding @ weight + the neighbours' votes + bias`."""

    logits: Tensor
    weight: Tensor
    bias: Tensor
    votes: Tensor


class Matcher:
    def __init__(self, embedding: Tensor, graph: Graph, trusted: Tensor, rounds: int) -> None:
        self.embedding, self.graph, self.rounds = embedding, graph, rounds
        self.ridge = Ridge(embedding, trusted, PENALTY * len(trusted) / embedding.shape[1])

    def cold_start(self, labels: Labels) -> Tensor:
        """Log probabilities from the labels alone: their flow over the graph, times a smoothed probe."""
        seeds = torch.zeros(len(self.embedding), labels.targets.shape[1]).index_copy_(0, labels.rows, labels.targets)
        flow = self.graph.spread(seeds, 0.97, 40)
        flow = F.normalize(F.normalize(flow, p=1, dim=0), p=1, dim=1, eps=1e-30)
        scores = self.graph.spread(self.embedding @ probe(self.embedding, labels.rows, labels.targets), 0.8, 8)
        return flow.add_(1e-6).log_().add_(scores, alpha=0.7 / (float(scores.std()) + 1e-9)).log_softmax(dim=1)

    def estimate_sizes(self, start: Tensor, labels: Labels) -> Tensor:
        equal = torch.full((start.shape[1],), 1 / start.shape[1])
        sizes = self.settle(start, labels, equal, LOOSE_BALANCE).logits.softmax(dim=1).mean(dim=0)
        # The less sure the cold start, the more of the classes' difference in size is error.
        return shrink_to_equal(sizes, noise=float(1 - start.amax(dim=1).exp().mean()))

    def settle(self, start: Tensor, labels: Labels, sizes: Tensor, strength: float = 1.0) -> Round:
        logits = 3 * start
        logits += balance(logits, sizes, strength)
        for _ in range(self.rounds):
            result = self._round(logits, start, labels, sizes, strength)
            changed = (result.logits.argmax(dim=1) != logits.argmax(dim=1)).float().mean()
            logits = result.logits
            if changed < 0.001:
                break
        return result

    def _round(self, logits: Tensor, start: Tensor, labels: Labels, sizes: Tensor, strength: float) -> Round:
        beliefs = logits.softmax(dim=1).index_copy_(0, labels.rows, labels.targets)
        targets = beliefs[self.ridge.rows]
        weight = self.ridge.weights(targets)
        scores = self.graph.spread(self.ridge.left_out(targets, weight), SMOOTHING, 2)
        # Small classes score low under least squares. Left so, they would shrink round by round.
        typical = (torch.einsum("nc,nc->c", scores, beliefs) / beliefs.sum(dim=0)).clamp(min=0.05)
        scale = LOGIT_SCALE * typical**-0.75 / (typical**0.25).mean()
        scores *= scale
        logits = torch.add(scores, start, alpha=START_WEIGHT)
        bias = balance(logits, sizes, strength)
        votes = scores.mul_(SMOOTHING).add_(start, alpha=START_WEIGHT)
        return Round(logits.add_(bias), weight * scale, bias, votes)
