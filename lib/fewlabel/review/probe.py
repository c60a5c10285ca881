"""The baseline: logistic regression on the backbone's features, from the given labels alone."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import Normalizer

from ..features.views import OBJECT, Features
from ..storage.arrays import evenly, pieces

MOST_LABELS = 20_000
MOST_SCORES = 5_000_000
"""Labels times classes, which is what one iteration costs."""
MOST_WORK = 200_000_000
"""Scores times iterations."""


def plain_probe(features: Features, given: np.ndarray) -> Pipeline:
    """An estimator of rows of the `object` view. Very many labels are thinned, and every class is kept."""
    classes = int(given.max()) + 1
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
