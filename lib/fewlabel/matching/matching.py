"""Matching from start to finish. The labels come first, and the rest when it is asked for."""

from copy import copy
from functools import cached_property
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from .. import constants
from ..features.names import Names
from ..inputs.answers import NO_CLASS
from ..networks.classifier import Classifier
from ..storage.arrays import evenly
from .cross_check import cross_check, for_other_answer
from .graph import Graph
from .head import Head
from .labelled import Labelled
from .matched import Matched
from .prior import Prior, PriorProbes
from .ridge import Ridge
from .rounds import Round, Rounds
from .sizes import estimate_sizes
from .unknown import fit_unknown_test

MEMORY = 20_000
"""The most images that a model remembers."""


class Matching:
    def __init__(
        self,
        embedding: Tensor,
        objects: np.ndarray,
        candidates: np.ndarray,
        subset: np.ndarray,
        given: np.ndarray,
        names: Names,
        rounds: int,
    ) -> None:
        """`objects` is the backbone's own output, and `candidates` each image's neighbours in the views."""
        self.embedding, self.labelled = embedding, Labelled(names.seeded, given >= 0)
        self.graph = Graph(embedding, candidates)
        self.probes = PriorProbes(embedding, self.graph, self.labelled, torch.from_numpy(names.scores))
        prior = self.probes.prior(self.labelled)
        scores = self.probes.names if prior.naming else torch.zeros(len(given), 1)
        test = fit_unknown_test(objects, embedding, self.graph, self.labelled, scores, prior.naming)
        self.unknown = (test.flags(objects, embedding, scores) & (names.seeded < 0)) | (given == NO_CLASS)
        known, taught = torch.tensor(~self.unknown).float(), np.union1d(subset, self.labelled.rows.numpy())

        self.rounds = Rounds(embedding, taught, known, self.probes.trust, rounds)
        self.sizes = estimate_sizes(
            prior.logs, self.rounds.settle(prior, self.labelled, None).logits, known, self.labelled
        )
        last = self._settled(prior, self.labelled)
        self.logits = self.own_logits = last.logits

        # What a new image's own features can't give of the prior, its remembered neighbours vote for.
        remembered = taught[~self.unknown[taught]]
        remembered = remembered[evenly(len(remembered), MEMORY)]
        memory, anchor = embedding[remembered], self.rounds.anchor
        self.head = Head(
            test,
            weight=last.weight + anchor * prior.weight,
            bias=last.bias,
            memory=memory,
            votes=anchor * (prior.logs[remembered] - memory @ prior.weight - prior.naming * scores[remembered]),
            names=torch.tensor(names.weight),
            names_bias=torch.tensor(names.bias),
            naming=torch.tensor((1 + anchor) * prior.naming),
        )

    def by_probe(self) -> Self:
        """With matching switched off: the labels alone decide."""
        weight = self.labelled.logistic_probe(self.embedding)
        return self._answering(self.embedding @ weight, weight, torch.zeros(weight.shape[1]))

    def by_classifier(self, classifier: Classifier, inputs: np.ndarray) -> Self:
        """With a trained classifier's answer, for the pool's `inputs` and for new images."""
        if not classifier.encoder:
            weight, bias = classifier.as_linear()
            return self._answering(self.embedding @ weight + bias, weight, bias)
        logits = classifier.logits(inputs, np.arange(len(inputs)), "labels")
        targets = constants.SHARPNESS * F.one_hot(logits.argmax(dim=1), logits.shape[1]).float()
        other = self._answering(logits, *Ridge(self.embedding, torch.arange(len(logits))).fit(targets))
        other.head.network = classifier.cpu().eval()
        return other

    def rerun(self, labelled: Labelled) -> Tensor:
        """The logits from other labels."""
        return self._settled(self.probes.prior(labelled), labelled).logits

    def _settled(self, prior: Prior, labelled: Labelled) -> Round:
        """Eq. 8: the more labels there are, the more they may overrule the pool's structure. So may good names."""
        last = self.rounds.settle(prior, labelled, self.sizes)
        share = len(labelled.rows) / len(self.sizes) / constants.PROBE_LABELS
        probe = min(share, 10) * labelled.logistic_probe(self.embedding)
        logits = last.logits.addmm_(self.embedding, probe)
        if prior.naming:
            logits.add_(self.probes.names, alpha=prior.naming)
        return Round(logits, last.weight + probe, last.bias)

    @cached_property
    def matched(self) -> Matched:
        """With the cross-check, which takes several times as long as the labels."""
        estimate, held_out = cross_check(self)
        if self.logits is not self.own_logits:
            estimate = for_other_answer(self, estimate)
        return Matched(
            logits=self.logits.numpy(),
            accuracy=np.array(estimate.accuracy, np.float32),
            sizes=self.sizes.numpy(),
            unknown=self.unknown,
            neighbours=self.graph.neighbours.int().numpy(),
            held_out=held_out.numpy(),
            accuracy_range=np.array([estimate.low, estimate.high], np.float32),
        )

    def _answering(self, logits: Tensor, weight: Tensor, bias: Tensor) -> Self:
        other = copy(self)
        names = {"names": self.head.names, "names_bias": self.head.names_bias, "naming": torch.tensor(0.0)}
        other.logits, other.head = logits, Head.linear(self.head.unknown, weight, bias, **names)
        other.sizes = F.normalize(torch.bincount(logits.argmax(dim=1), minlength=len(bias)) + 1.0, p=1, dim=0)
        return other
