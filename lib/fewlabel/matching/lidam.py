"""LiDAM's matching as published: a majority vote for each pseudo-label, and a loop with classifier D."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from ..adaptation.pseudo_labels import PseudoLabels
from ..networks.classifier import Classifier
from ..params import Match
from ..training.batches import Bank
from ..training.loop import Schedule, seeded
from ..training.supervised import Supervised, fit

ALPHA = 1e-5
FINE_TUNE_SHARE = 0.25
"""The steps on the true labels, beside those on the mapped pool."""


def vote(cluster: np.ndarray, label: np.ndarray, confidence: np.ndarray, clusters: int, classes: int) -> np.ndarray:
    """Each cluster's class by majority, or -1 if no image voted in it.

    Votes of confidence 1 - alpha decide. With few labels a cluster often has none, and then all count.
    """
    sure, every = np.zeros((2, clusters, classes))
    np.add.at(sure, (cluster, label), confidence >= 1 - ALPHA)
    np.add.at(every, (cluster, label), confidence)
    votes = np.where(sure.any(axis=1, keepdims=True), sure, every)
    return np.where(votes.any(axis=1), votes.argmax(axis=1), -1)


def mapped_labels(mapping: np.ndarray, cluster: np.ndarray, given: np.ndarray) -> np.ndarray:
    """Given labels stand. A cluster that outvoted a class with no cluster of its own is left for D to split."""
    outvoted = (given >= 0) & ~np.isin(given, mapping)
    contested = np.isin(cluster, cluster[outvoted])
    return np.where(given >= 0, given, np.where(contested, -1, mapping[cluster]))


def match_by_vote(
    new_classifier: Callable[[], Classifier],
    inputs: np.ndarray,
    pseudo: PseudoLabels,
    source: np.ndarray,
    given: np.ndarray,
    params: Match,
    seed: int,
    checkpoints: Path | None = None,
    flip: bool = False,
) -> Classifier:
    """Classifier D, once the mapping has settled."""
    shape = (int(pseudo.cluster.max()) + 1, int(given.max()) + 1)
    labelled, bank, training = np.flatnonzero(given >= 0), Bank(inputs), params.training
    mapping = vote(pseudo.cluster[labelled], given[labelled], pseudo.confidence[labelled], *shape)
    for round_ in range(1, params.rounds + 1):
        with seeded(seed):
            classifier = new_classifier()
        objective = Supervised(classifier, flip)
        pool = Schedule(f"match {round_}", training.steps, training.lr, seed)
        fit(objective, bank, mapped_labels(mapping, pseudo.cluster, given), pool, checkpoints)
        labels = Schedule(f"match {round_} labels", max(1, int(FINE_TUNE_SHARE * pool.steps)), pool.lr, seed)
        fit(objective, bank, given, labels, checkpoints)
        confidence, label = classifier.logits(inputs, source, "source").softmax(dim=1).max(dim=1)
        previous, mapping = mapping, vote(pseudo.cluster[source], label.numpy(), confidence.numpy(), *shape)
        if np.array_equal(mapping, previous):
            break
    return classifier
