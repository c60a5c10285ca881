"""Matching from start to finish, by each method."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ..storage.arrays import evenly
from .cross_check import accuracy_by_probe, cross_check
from .graph import Graph
from .head import Head, is_stranger
from .iterate import LOGIT_SCALE, Matcher
from .labels import Labels
from .matched import Matched
from .ridge import Ridge
from .start import Starter
from .strangers import fit_strangers
from .votes import ClusterVotes

MEMORY = 20_000
LABELS_PER_SAY, MOST_SAY, HIGH_ERROR = 10, 10, 0.12


def match_by_graph(
    embedding: Tensor, graph: Graph, cluster: np.ndarray, subset: np.ndarray, labels: Labels, rounds: int
) -> tuple[Matched, Head]:
    strangers = fit_strangers(embedding, graph, labels)
    known = ~_unknown(embedding, strangers, labels)
    taught = np.union1d(subset, labels.rows.numpy())
    starter = Starter(embedding, graph, ClusterVotes(cluster, subset), labels)
    matcher = Matcher(embedding, graph, starter.trust, taught, known, rounds)
    start = starter.start(labels)
    last, sizes = matcher.settle_with_sizes(start, labels, starter.disagreement(labels))
    remembered = taught[known.numpy()[taught]]
    logits, learned = last.logits, matcher.for_new_images(last, start, remembered[evenly(len(remembered), MEMORY)])
    del start
    accuracy, held_out = cross_check(starter, matcher, labels, sizes, logits)

    # The more labels there are, and the less the pool's structure explains them, the more they may overrule it.
    say = min(len(labels.rows) / len(sizes) / LABELS_PER_SAY, MOST_SAY) * min(1, (1 - accuracy) / HIGH_ERROR)
    probe = say * labels.logistic_probe(embedding)
    logits.addmm_(embedding, probe)
    learned["weight"] += probe / matcher.own_share
    parts = (logits, torch.tensor(accuracy), sizes, ~known, graph.neighbours.int(), held_out)
    return Matched(*(part.numpy() for part in parts)), Head(**learned, **strangers)


def match_by_probe(embedding: Tensor, graph: Graph, labels: Labels) -> tuple[Matched, Head]:
    """Matching switched off: the labels alone decide."""
    weight = 3 * labels.logistic_probe(embedding)  # Its penalty leaves it far less sure than it is right.
    return _as_given(embedding @ weight, weight, embedding, graph, labels)


def match_from(logits: Tensor, embedding: Tensor, graph: Graph, labels: Labels) -> tuple[Matched, Head]:
    """Another classifier's answer, with a linear head that imitates it."""
    targets = F.one_hot(logits.argmax(dim=1), logits.shape[1]).float()
    weight = LOGIT_SCALE * Ridge(embedding, torch.arange(len(embedding))).fit(targets)[0]
    return _as_given(logits, weight, embedding, graph, labels)


def _as_given(logits: Tensor, weight: Tensor, embedding: Tensor, graph: Graph, labels: Labels) -> tuple[Matched, Head]:
    strangers = fit_strangers(embedding, graph, labels)
    sizes = (logits.softmax(dim=1).sum(dim=0) + 1) / sum(logits.shape)
    accuracy = torch.tensor(accuracy_by_probe(logits, embedding, labels))
    parts = (logits, accuracy, sizes, _unknown(embedding, strangers, labels), graph.neighbours.int(), labels.targets)
    return Matched(*(part.numpy() for part in parts)), Head.linear(weight, **strangers)


def _unknown(embedding: Tensor, strangers: dict[str, Tensor], labels: Labels) -> Tensor:
    return is_stranger(embedding, **strangers).index_fill_(0, labels.rows, False)
