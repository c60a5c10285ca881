"""Matching from start to finish, by each method."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ..storage.arrays import evenly
from .calibration import estimate_accuracy, sharpness_for
from .graph import Graph
from .head import Head
from .iterate import LOGIT_SCALE, SMOOTHING, Labels, Matcher
from .matched import UNKNOWN_FROM, Matched
from .ridge import Ridge, probe
from .strangers import strangeness

MEMORY = 20_000
SHARPNESS_WITHOUT_EVIDENCE = 0.35


def match_by_graph(
    embedding: Tensor, graph: Graph, subset: np.ndarray, given: np.ndarray, rounds: int
) -> tuple[Matched, Head]:
    classes = int(given.max()) + 1
    labels, halves = Labels.of(given, classes), _halves(given)
    strange = strangeness(embedding, graph, labels)
    trusted = torch.tensor(np.union1d(subset[strange[subset] <= UNKNOWN_FROM], labels.rows))
    matcher = Matcher(embedding, graph, trusted, rounds)
    start = matcher.cold_start(labels)
    sizes = matcher.estimate_sizes(start, labels)
    result = matcher.settle(start, labels, sizes)
    del start

    held_out, sharpness = labels.targets.clone(), SHARPNESS_WITHOUT_EVIDENCE
    hidden = [torch.tensor(half < 0)[labels.rows] for half in halves]
    if hidden[0].any():
        runs = []
        for half, unseen in zip(halves, hidden, strict=True):
            some = Labels.of(half, classes)
            runs.append(matcher.settle(matcher.cold_start(some), some, sizes).logits.softmax(dim=1))
            held_out[unseen] = runs[-1][labels.rows[unseen]]
        right = (held_out.argmax(dim=1) == labels.targets.argmax(dim=1))[hidden[0] | hidden[1]]
        sharpness = sharpness_for(result.logits, estimate_accuracy(runs[0], runs[1], right))

    remembered = np.union1d(subset[evenly(len(subset), MEMORY)], labels.rows[evenly(len(labels.rows), MEMORY)])
    head = Head(
        weight=result.weight,
        bias=result.bias,
        memory=embedding[remembered],
        votes=torch.cat([result.votes[remembered], strange[remembered, None]], dim=1),
        own_share=torch.tensor(1 - SMOOTHING),
    )
    head.sharpen(sharpness)
    parts = (result.logits.mul_(sharpness), sizes, strange, graph.neighbours.int(), held_out)
    return Matched(*(part.numpy() for part in parts)), head


def match_by_probe(embedding: Tensor, graph: Graph, given: np.ndarray) -> tuple[Matched, Head]:
    """Matching switched off: the labels alone decide."""
    labels = Labels.of(given, int(given.max()) + 1)
    head = Head.linear(LOGIT_SCALE * probe(embedding, labels.rows, labels.targets))
    return _as_given(embedding @ head.weight, graph, labels), head


def match_from(logits: Tensor, embedding: Tensor, graph: Graph, given: np.ndarray) -> tuple[Matched, Head]:
    """Another classifier's answer, with a linear head that imitates it."""
    ridge = Ridge(embedding, torch.arange(len(embedding)), 0.15 * len(embedding) / embedding.shape[1])
    head = Head.linear(LOGIT_SCALE * ridge.weights(F.one_hot(logits.argmax(dim=1), logits.shape[1]).float()))
    return _as_given(logits, graph, Labels.of(given, logits.shape[1])), head


def _as_given(logits: Tensor, graph: Graph, labels: Labels) -> Matched:
    sizes = (logits.softmax(dim=1).sum(dim=0) + 1) / sum(logits.shape)
    parts = (logits, sizes, torch.zeros(len(logits)), graph.neighbours.int(), labels.targets)
    return Matched(*(part.numpy() for part in parts))


def _halves(given: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two sets of labels that share only those of classes with a single one."""
    first, second = given.copy(), given.copy()
    labelled = np.flatnonzero(given >= 0)
    for label in np.unique(given[labelled]):
        if len(rows := labelled[given[labelled] == label]) > 1:
            first[rows[1::2]], second[rows[::2]] = -1, -1
    return first, second
