"""The default matching: spread the labels over the graph, then let a classifier and the graph correct each other."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from .graph import Graph
from .labels import Labels
from .ridge import Ridge
from .sizes import balance, shrink_to_equal
from .votes import ClusterVotes

LOGIT_SCALE = 10.0
START_WEIGHT = 0.7
SMOOTHING = 0.3
LOOSE_BALANCE = 0.2
EQUAL_SIZES_LEEWAY = 1.05
"""Forced on a long-tailed pool, equal sizes part about twice as many neighbours."""
SETTLED = 0.001
"""The share of labels that may still change in a last round."""


@dataclass(frozen=True)
class Round:
    """The logits are `(1 - SMOOTHING) * embedding @ weight + the neighbours' votes + bias`."""

    logits: Tensor
    weight: Tensor
    bias: Tensor
    votes: Tensor


class Matcher:
    def __init__(
        self, embedding: Tensor, graph: Graph, votes: ClusterVotes, trusted: np.ndarray, known: Tensor, rounds: int
    ) -> None:
        """The classifier learns from the `trusted` rows, and class sizes count the `known` ones."""
        self.embedding, self.graph, self.votes = embedding, graph, votes
        self.known, self.rounds = known.float(), rounds
        self.ridge = Ridge(embedding, torch.tensor(trusted))

    def cold_start(self, labels: Labels) -> Tensor:
        """Log probabilities: the labels' flow over the graph, times a smoothed probe, moved by the clusters' votes."""
        flow = F.normalize(F.normalize(labels.flow(self.graph), p=1, dim=0), p=1, dim=1, eps=1e-30)
        scores = self.graph.spread(self.embedding @ labels.probe(self.embedding), 0.8, 8)
        beliefs = flow.add_(1e-6).log_().add_(scores, alpha=0.7 / (float(scores.std()) + 1e-9)).softmax(dim=1)
        return self.votes.sway(beliefs).clamp_(min=1e-12).log_()

    def settle_with_sizes(self, start: Tensor, labels: Labels) -> tuple[Round, Tensor]:
        """The last round, and the class sizes that it was held to."""
        equal = torch.full((start.shape[1],), 1 / start.shape[1])
        sizes = self.known @ self.settle(start, labels, equal, LOOSE_BALANCE).logits.softmax(dim=1)
        # The less sure the cold start, the more of the classes' difference in size is error.
        sizes = shrink_to_equal(sizes, noise=float(self.known @ (1 - start.amax(dim=1).exp()) / self.known.sum()))
        estimated = self.settle(start, labels, sizes)
        if len(sizes) <= 3 or sizes.allclose(equal):  # Too few boundaries to judge by, or nothing to judge.
            return estimated, sizes
        # A class seems small when its labels miss a whole kind of it. Equal sizes win that kind back in one piece.
        even = self.settle(start, labels, equal)
        is_as_smooth = self._parted(even.logits) <= EQUAL_SIZES_LEEWAY * self._parted(estimated.logits)
        return (even, equal) if is_as_smooth else (estimated, sizes)

    def settle(self, start: Tensor, labels: Labels, sizes: Tensor, strength: float = 1.0) -> Round:
        logits = 3 * start
        logits += balance(logits, self.known, sizes, strength)
        for _ in range(self.rounds):
            result = self._round(logits, start, labels, sizes, strength)
            changed = (result.logits.argmax(dim=1) != logits.argmax(dim=1)).float().mean()
            logits = result.logits
            if changed < SETTLED:
                break
        return result

    def _parted(self, logits: Tensor) -> float:
        """How many neighbours get different labels."""
        label = logits.argmax(dim=1)
        return float(self.known @ (label[self.graph.neighbours] != label[:, None]).sum(dim=1).float())

    def _round(self, logits: Tensor, start: Tensor, labels: Labels, sizes: Tensor, strength: float) -> Round:
        beliefs = logits.softmax(dim=1).mul_(self.known[:, None]).index_copy_(0, labels.rows, labels.targets)
        targets = beliefs[self.ridge.rows]
        weight, intercept = self.ridge.fit(targets)
        scores = self.graph.spread(self.ridge.left_out(targets, weight, intercept), SMOOTHING, 2)
        # Small classes score low under least squares. Left so, they would shrink round by round.
        typical = (torch.einsum("nc,nc->c", scores, beliefs) / beliefs.sum(dim=0)).clamp(min=0.05)
        scale = LOGIT_SCALE * typical**-0.75 / (typical**0.25).mean()
        scores *= scale
        # Few classes pin down few directions, so rounds could drift to any strong split of the pool.
        anchor = max(START_WEIGHT, 4 / len(sizes))
        logits = torch.add(scores, start, alpha=anchor)
        bias = balance(logits, self.known, sizes, strength)
        votes = scores.mul_(SMOOTHING).add_(start, alpha=anchor)
        return Round(logits.add_(bias), weight * scale, bias + (1 - SMOOTHING) * scale * intercept, votes)
