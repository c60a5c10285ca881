"""The first belief about each image: Eq. 4 and 5 of docs/method.md."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from .. import constants
from ..adaptation.evidence import comparable_rows, log_evidence
from ..storage.arrays import pieces
from .graph import Graph
from .labelled import Labelled


@dataclass(frozen=True)
class Prior:
    logs: Tensor
    """Log probabilities."""
    weight: Tensor
    """The part of them that is `embedding @ weight`. The rest comes from an image's neighbours."""
    naming: float
    """The weight of the names' scores in them."""


class PriorProbes:
    """Two ridge probes: on each image's own embedding, and on that smoothed over the graph.

    Neighbours may share a class, or only a patient, a camera or a pose. `trust` is the probability that the second
    probe is the better account of the labels.
    """

    def __init__(self, embedding: Tensor, graph: Graph, labelled: Labelled, names: Tensor) -> None:
        self.embedding, self.graph, self.rows, self.names = embedding, graph, labelled.rows, names
        self.own = embedding[self.rows]
        smooth, squares = torch.empty_like(self.own), torch.zeros(len(embedding), 1)
        for columns in pieces(embedding.shape[1], 64):  # The smoothed pool is never held whole.
            piece = graph.smooth(embedding[:, columns].contiguous())
            smooth[:, columns] = piece[self.rows]
            squares += piece.square_().sum(dim=1, keepdim=True)
        self.smooth, self.lengths = F.normalize(smooth, dim=1), squares.sqrt_().clamp_(min=1e-12)
        self.trust = self._trust(labelled)
        self.sharpness = constants.PRIOR_SHARPNESS * min(1, labelled.per_class / constants.ENOUGH_LABELS) ** 0.5

    def prior(self, labelled: Labelled) -> Prior:
        """From all the labels, or some of them."""
        places = torch.searchsorted(self.rows, labelled.rows)
        head_start = labelled.counts.clamp(max=constants.HEAD_START_UP_TO) ** constants.HEAD_START
        weights = (labelled.ridge_probe(vectors[places]) / head_start for vectors in (self.own, self.smooth))
        own_weight, smooth_weight = (weight - weight.mean(dim=1, keepdim=True) for weight in weights)
        own = self.embedding @ own_weight
        smooth = self.graph.smooth(self.embedding @ smooth_weight).div_(self.lengths)
        own_scale = self.sharpness * (1 - self.trust) / (float(own.std()) + 1e-12)
        smooth_scale = self.sharpness * self.trust / (float(smooth.std()) + 1e-12)
        logits, naming = own.mul_(own_scale).add_(smooth, alpha=smooth_scale), self._naming(labelled)
        if naming:
            logits.add_(self.names, alpha=naming)
        return Prior(logits.log_softmax(dim=1), own_scale * own_weight, naming)

    def _naming(self, labelled: Labelled) -> float:
        """The posterior mean of the names' sharpness, scaled by how much of the labels they explain.

        Names never saw the labels, so none need be held out. Those that are half right are wrong about whole
        groups, which the rounds would make worse.
        """
        if not self.names.shape[1]:
            return 0.0
        scores, classes = self.names[labelled.rows[labelled.real]], labelled.classes[labelled.real]
        choices = torch.tensor(constants.NAME_SHARPNESSES)
        misfits = torch.stack([F.cross_entropy(choice * scores, classes, reduction="sum") for choice in choices])
        misfit = math.log(len(choices)) - (-misfits).logsumexp(dim=0)
        explained = float(1 - misfit / misfits[0]) if len(classes) else 1.0
        return max(explained, 0) ** 2 * float((-misfits).softmax(dim=0) @ choices)

    def _trust(self, labelled: Labelled) -> float:
        rows = torch.tensor(comparable_rows(labelled.given))
        if not len(rows):
            return constants.TRUST_WITHOUT_EVIDENCE
        places = torch.searchsorted(self.rows, rows)
        vectors = torch.stack([self.own[places], self.smooth[places]])
        return float(log_evidence(vectors @ vectors.mT, labelled.classes[places]).softmax(dim=0)[1])
