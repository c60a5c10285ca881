"""The baseline: logistic regression on the backbone's features, from the given labels alone."""

import warnings
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import Normalizer

from ..features.views import OBJECT, Features
from ..matching.labelled import Labelled
from ..storage.arrays import evenly, pieces

MOST_LABELS = 20_000
MOST_SCORES = 5_000_000
"""Labels times classes, which is what one iteration costs."""
MOST_WORK = 200_000_000
"""Scores times iterations."""


@dataclass(frozen=True)
class Probes:
    """What the given labels achieve alone, before and after `dam`."""

    plain: Pipeline
    adapted: np.ndarray
    """Weights, with a column for each class that has a label."""

    @classmethod
    def fit(cls, features: Features, embedding: np.ndarray, given: np.ndarray, classes: int) -> "Probes | None":
        """None unless two classes have labels. A class with none is never predicted."""
        named, weights = adapted_probe(embedding, given)
        return cls(plain_probe(features, given, classes), weights) if len(named) > 1 else None

    def labels(self, features: Features, embedding: np.ndarray) -> dict[str, np.ndarray]:
        adapted = [(embedding[rows] @ self.adapted).argmax(axis=1) for rows in pieces(len(embedding), 8192)]
        return {"probe": probe_labels(self.plain, features), "dam": self.plain.classes_[np.concatenate(adapted)]}


def adapted_probe(embedding: np.ndarray, given: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The classes that have a label, and a logistic probe's weights for them."""
    rows = np.flatnonzero(given >= 0)
    named, labels = np.unique(given[rows], return_inverse=True)
    if len(named) < 2:
        return named, np.zeros((embedding.shape[1], len(named)), np.float32)
    return named, Labelled(labels).logistic_probe(torch.tensor(embedding[rows])).numpy()


def plain_probe(features: Features, given: np.ndarray, classes: int) -> Pipeline:
    """An estimator of rows of the `object` view. Very many labels are thinned, and every class is kept."""
    rows = _thinned(given, most_labels(classes))
    iterations = int(np.clip(MOST_WORK // (len(rows) * classes), 5, 1000))
    probe = make_pipeline(Normalizer(), LogisticRegression(C=100, max_iter=iterations))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        warnings.filterwarnings("ignore", "The number of unique classes")  # One label per class is meant.
        return probe.fit(features.view(OBJECT)[rows], given[rows])


def probe_labels(probe: Pipeline, features: Features) -> np.ndarray:
    return np.concatenate([probe.predict(features.view(OBJECT)[rows]) for rows in pieces(len(features), 8192)])


def most_labels(classes: int) -> int:
    return min(MOST_LABELS, MOST_SCORES // classes)


def _thinned(given: np.ndarray, most: int) -> np.ndarray:
    rows = np.flatnonzero(given >= 0)
    firsts = rows[np.unique(given[rows], return_index=True)[1]]
    by_class = rows[np.argsort(given[rows], kind="stable")]
    return np.union1d(firsts, by_class[evenly(len(rows), most)])
