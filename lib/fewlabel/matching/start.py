"""The first belief about each image, and how far the labels bear out the neighbour graph."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ..adaptation.evidence import marginal_likelihood, witnesses
from ..storage.arrays import pieces
from .graph import Graph
from .labels import Labels
from .votes import ClusterVotes

EMPHASIS = 0.4
"""A few labels can only pin down the strongest directions, so each is scaled by this power of its variance."""
REACH, STEPS = 0.85, 4
EVIDENCE_WEIGHT = 3.0
TRUST_WITHOUT_EVIDENCE = 0.9
SHARPNESS = 1.5
SPLITS = 4
HEAD_START, HEAD_START_UP_TO = 0.15, 16
"""A probe's scores for a class grow as about this power of its number of labels, and then level off."""


@dataclass(frozen=True)
class Start:
    logs: Tensor
    """Log probabilities."""
    weight: Tensor
    """The part of them that is `embedding @ weight`. The rest comes from an image's neighbours."""


class Starter:
    """Two ridge probes: on each image's own features, and on those of its neighbourhood.

    Neighbours may share a class, or only a patient, a camera or a pose. `trust`, from 0 to 1, is the
    probability that the second probe is the better account of the labels.
    """

    def __init__(self, embedding: Tensor, graph: Graph, votes: ClusterVotes, labels: Labels) -> None:
        self.embedding, self.graph, self.votes, self.rows = embedding, graph, votes, labels.rows
        self.emphasis = F.normalize(torch.linalg.vector_norm(embedding, dim=0) ** (2 * EMPHASIS), dim=0)
        self.own = F.normalize(embedding[self.rows] * self.emphasis, dim=1)
        smooth, squares = torch.empty_like(self.own), torch.zeros(len(embedding), 1)
        for columns in pieces(embedding.shape[1], 32):
            piece = graph.spread(embedding[:, columns] * self.emphasis[columns], REACH, STEPS)
            smooth[:, columns] = piece[self.rows]
            squares += piece.square_().sum(dim=1, keepdim=True)
        self.smooth, self.lengths = F.normalize(smooth, dim=1), squares.sqrt_().clamp_(min=1e-12)
        self.trust = self._trust(labels)
        self.sharpness = SHARPNESS * labels.steadiness

    def start(self, labels: Labels) -> Start:
        """From all the labels, or some of them."""
        scores, weight = self._scores(labels)
        # With a label or two per class, their flow reaches parts of a class that no probe does.
        flow = F.normalize(F.normalize(labels.flow(self.graph), p=1, dim=0), p=1, dim=1, eps=1e-30)
        scores.add_(flow.add_(1e-6).log_(), alpha=self.trust / labels.per_class)
        return Start(self.votes.sway(scores.softmax(dim=1)).clamp_(min=1e-12).log_(), weight)

    def disagreement(self, labels: Labels) -> float:
        """How often two halves of the labels give an image different classes. A lone label can't vouch for itself."""
        lone = float((labels.counts == 1).float().mean())
        if lone == 1:
            return lone
        answers = ([self._scores(half)[0].argmax(dim=1) for half in labels.halves(seed)] for seed in range(SPLITS))
        return max(lone, float(np.mean([(first != second).float().mean() for first, second in answers])))

    def _trust(self, labels: Labels) -> float:
        rows = torch.tensor(witnesses(labels.given))
        if not len(rows):
            return TRUST_WITHOUT_EVIDENCE
        places = torch.searchsorted(self.rows, rows)
        own, smooth = (marginal_likelihood(seen[places], labels.classes[places]) for seen in (self.own, self.smooth))
        return float(torch.tensor(EVIDENCE_WEIGHT * (smooth - own)).sigmoid())

    def _scores(self, labels: Labels) -> tuple[Tensor, Tensor]:
        places = torch.searchsorted(self.rows, labels.rows)
        scales = self.emphasis[:, None] / labels.counts.clamp(max=HEAD_START_UP_TO) ** HEAD_START
        weights = (scales * labels.probe(seen[places]) for seen in (self.own, self.smooth))
        weight, smooth_weight = (each - each.mean(dim=1, keepdim=True) for each in weights)
        own = self.embedding @ weight
        smooth = self.graph.spread(self.embedding @ smooth_weight, REACH, STEPS).div_(self.lengths)
        own_scale = self.sharpness * (1 - self.trust) / (float(own.std()) + 1e-12)
        smooth_scale = self.sharpness * self.trust / (float(smooth.std()) + 1e-12)
        return own.mul_(own_scale).add_(smooth, alpha=smooth_scale), own_scale * weight
