"""The default matching: from a first belief, a classifier and the graph correct each other."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from .graph import Graph
from .labels import Labels
from .ridge import Ridge
from .sizes import balance, counted_sizes, real_shares, shrunk
from .start import Start

LOGIT_SCALE = 10.0
FIRST_SHARPNESS = 1.5
SMOOTHING = 0.3
HANDICAP = 0.35
"""The share of its typical score that each class gives up."""
ANCHOR, ANCHOR_WITHOUT_TRUST = 0.5, 3.0
MOST_NOISE = 0.27
"""In the log of a class's size. Beyond this, errors fall on all classes alike."""
EQUAL_SIZES_LEEWAY = 1.05
"""Forced on a long-tailed pool, equal sizes part about twice as many neighbours."""
EQUAL_SIZES_MOST_MOVED = 0.1
SETTLED = 0.001
"""The share of labels that may still change in a last round."""


@dataclass(frozen=True)
class Round:
    """The logits are the smoothed `embedding @ weight + intercept`, plus the anchored start, plus `bias`."""

    logits: Tensor
    weight: Tensor
    intercept: Tensor
    bias: Tensor


class Matcher:
    def __init__(
        self, embedding: Tensor, graph: Graph, trust: float, taught: np.ndarray, known: Tensor, rounds: int
    ) -> None:
        """The classifier learns from the `taught` rows, and class sizes count the `known` ones.

        Rounds drift towards the pool's strongest split. The less `trust` that it is the classes, the less they may.
        """
        self.embedding, self.graph, self.known, self.rounds = embedding, graph, known.float(), rounds
        self.ridge = Ridge(embedding, torch.tensor(taught))
        self.own_share, self.handicap = 1 - SMOOTHING * trust, HANDICAP * trust
        self.anchor = trust * ANCHOR + (1 - trust) * ANCHOR_WITHOUT_TRUST

    def settle_with_sizes(self, start: Start, labels: Labels, disagreement: float) -> tuple[Round, Tensor]:
        """The last round, and the class sizes that it was held to."""
        # The less sure the start, the more of the classes' difference in size is error.
        doubt = float(self.known @ (1 - start.logs.amax(dim=1).exp()) / self.known.sum())
        noise = min(max(doubt, disagreement), MOST_NOISE / labels.steadiness)
        real = real_shares(counted_sizes(start.logs, self.known), noise * (labels.per_class / labels.counts).sqrt())
        equal = torch.full((start.logs.shape[1],), 1 / start.logs.shape[1])
        even = self.settle(start, labels, equal)
        if not real.any():
            return even, equal
        sizes = shrunk(counted_sizes(self.settle(start, labels, None).logits, self.known), real)
        estimated = self.settle(start, labels, sizes)
        return (even, equal) if self._mends(even.logits, estimated.logits) else (estimated, sizes)

    def settle(self, start: Start, labels: Labels, sizes: Tensor | None) -> Round:
        """With no `sizes`, the classes may take any."""
        logits = FIRST_SHARPNESS * start.logs
        logits += self._balance(logits, sizes)
        for _ in range(self.rounds):
            result = self._round(logits, start, labels, sizes)
            changed = (result.logits.argmax(dim=1) != logits.argmax(dim=1)).float().mean()
            logits = result.logits
            if changed < SETTLED:
                break
        return result

    def for_new_images(self, last: Round, start: Start, rows: np.ndarray) -> dict[str, Tensor]:
        """A head's parts. What an image's own features can't give, its neighbours among `rows` vote for."""
        memory, anchored = self.embedding[rows], self.anchor * start.logs[rows]
        smoothed = last.logits[rows] - anchored - last.bias
        return {
            "weight": last.weight + self.anchor / self.own_share * start.weight,
            "bias": last.bias + self.own_share * last.intercept,
            "own_share": torch.tensor(self.own_share),
            "memory": memory,
            "votes": (1 - self.own_share) * smoothed + anchored - self.anchor * memory @ start.weight,
        }

    def _mends(self, even: Tensor, estimated: Tensor) -> bool:
        """A class seems small when its labels miss a whole kind of it. Equal sizes win that kind back in one piece."""
        new, old = even.argmax(dim=1), estimated.argmax(dim=1)
        moved = float(self.known @ (new != old).float() / self.known.sum())
        return moved <= EQUAL_SIZES_MOST_MOVED and self._parted(new) <= EQUAL_SIZES_LEEWAY * self._parted(old)

    def _parted(self, label: Tensor) -> float:
        """How many neighbours get different labels."""
        return float(self.known @ (label[self.graph.neighbours] != label[:, None]).sum(dim=1).float())

    def _balance(self, logits: Tensor, sizes: Tensor | None) -> Tensor:
        return torch.zeros(logits.shape[1]) if sizes is None else balance(logits, self.known, sizes)

    def _round(self, logits: Tensor, start: Start, labels: Labels, sizes: Tensor | None) -> Round:
        beliefs = logits.softmax(dim=1).mul_(self.known[:, None]).index_copy_(0, labels.rows, labels.targets)
        targets = beliefs[self.ridge.rows]
        weight, intercept = self.ridge.fit(targets)
        scores = self.graph.spread(self.ridge.left_out(targets, weight, intercept), 1 - self.own_share, 2)
        typical = (torch.einsum("nc,nc->c", scores, beliefs) / beliefs.sum(dim=0)).clamp(min=0.05)
        scale = LOGIT_SCALE / float(typical.mean())
        # Small classes score low under least squares. Left so, they would shrink round by round.
        bias = -scale * self.handicap * typical
        logits = scores.mul_(scale).add_(start.logs, alpha=self.anchor).add_(bias)
        balancing = self._balance(logits, sizes)
        return Round(logits.add_(balancing), scale * weight, scale * intercept, bias + balancing)
