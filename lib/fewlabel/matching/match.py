"""Matching from start to finish, by each method."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ..progress import progress
from ..storage.arrays import evenly
from .calibration import disagreement, estimate_accuracy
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
SPLITS = 3
ONE_SPLIT_FROM = 2_000_000
"""Images times classes. With that many, one split of the labels is steady enough."""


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
    accuracy, held_out = _cross_check(starter, matcher, labels, sizes, logits)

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
    accuracy = torch.tensor(_accuracy_by_probe(logits, embedding, labels))
    parts = (logits, accuracy, sizes, _unknown(embedding, strangers, labels), graph.neighbours.int(), labels.targets)
    return Matched(*(part.numpy() for part in parts)), Head.linear(weight, **strangers)


def _unknown(embedding: Tensor, strangers: dict[str, Tensor], labels: Labels) -> Tensor:
    return is_stranger(embedding, **strangers).index_fill_(0, labels.rows, False)


def _cross_check(
    starter: Starter, matcher: Matcher, labels: Labels, sizes: Tensor, logits: Tensor
) -> tuple[float, Tensor]:
    """Match again on halves of the labels: the accuracy to expect, and what is made of each hidden label."""
    can_hide = (labels.counts > 1)[labels.classes]
    if not can_hide.any():
        return _accuracy_by_probe(logits, matcher.embedding, labels), labels.targets
    splits = SPLITS if logits.numel() < ONE_SPLIT_FROM else 1
    held_out, disagreements = torch.zeros_like(labels.targets), []
    for split in progress("cross-check", range(splits)):
        runs = []
        for half in labels.halves(split):
            beliefs = matcher.settle(starter.start(half), half, sizes).logits.softmax(dim=1)
            held_out += beliefs[labels.rows] * torch.tensor(half.given < 0)[labels.rows, None] / splits
            runs.append(beliefs[matcher.known > 0])
        disagreements.append(disagreement(*runs))
    right = (held_out.argmax(dim=1) == labels.classes)[can_hide]
    return estimate_accuracy(float(np.median(disagreements)), right), torch.where(
        can_hide[:, None], held_out, labels.targets
    )


def _accuracy_by_probe(logits: Tensor, embedding: Tensor, labels: Labels) -> float:
    """A rough guess for when no label can be held out: confidence, tempered by agreement with a probe."""
    confidence, answer = logits.softmax(dim=1).max(dim=1)
    agrees = (embedding @ labels.probe(embedding[labels.rows])).argmax(dim=1) == answer
    return float(confidence.mean() * agrees.float().mean().sqrt())
