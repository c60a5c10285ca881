"""Scores, and the tables behind the curves."""

import numpy as np

from ..clustering.clusters import Clusters
from .truth import Truth

Table = dict[str, np.ndarray]
"""Columns by name. NaN marks what is not known."""

CALIBRATION_BINS = 15


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """The expected gap between confidence and accuracy, over bins of equal width."""
    bins = np.digitize(confidence, np.linspace(0, 1, CALIBRATION_BINS + 1)[1:-1], right=True)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))


def class_scores(true: np.ndarray, predicted: np.ndarray, classes: int) -> Table:
    from sklearn.metrics import precision_recall_fscore_support  # Slow to import, and most runs have no truth.

    precision, recall, _, support = precision_recall_fscore_support(
        true, predicted, labels=np.arange(classes), zero_division=np.nan
    )
    return {"precision": precision, "recall": recall, "support": support.astype(np.int64)}


def confusions(true: np.ndarray, predicted: np.ndarray) -> Table:
    """The cells of the confusion matrix that are not 0. With many classes, nearly all are."""
    pairs, images = np.unique([true, predicted], axis=1, return_counts=True)
    return {"true": pairs[0], "predicted": pairs[1], "images": images}


def most_confused(cells: Table, most: int) -> tuple[np.ndarray, np.ndarray]:
    """At most `most` classes, those of the commonest mistakes, and the confusion matrix among them."""
    true, predicted, images = cells["true"], cells["predicted"], cells["images"]
    worst_first = np.lexsort((-images, true == predicted))
    shown = np.sort(list(dict.fromkeys(np.c_[true, predicted][worst_first].ravel().tolist()))[:most])
    inside = np.isin(true, shown) & np.isin(predicted, shown)
    matrix = np.zeros((len(shown), len(shown)), np.int64)
    matrix[shown.searchsorted(true[inside]), shown.searchsorted(predicted[inside])] = images[inside]
    return shown, matrix


def kept_curve(confidence: np.ndarray, right: np.ndarray | None) -> Table:
    """Accuracy among the most confident images, by the share kept: as confidence promises, and as measured."""
    order = np.argsort(-confidence, kind="stable")
    last = np.unique(np.ceil(np.arange(1, 101) * len(order) / 100).astype(np.int64)) - 1
    measured = np.full(len(order), np.nan) if right is None else right
    return {
        "share_kept": (last + 1) / len(order),
        "least_confidence": confidence[order[last]],
        "expected_accuracy": confidence[order].cumsum(dtype=np.float64)[last] / (last + 1),
        "accuracy": measured[order].cumsum()[last] / (last + 1),
    }


def purity(clusters: Clusters, truth: Truth, k: float = np.inf) -> float:
    """Among the `k` images nearest each centroid, the share that are of the commonest class in their cluster."""
    if not (inside := truth.where(clusters.rank[truth.rows] < k)):
        return np.nan
    from sklearn.metrics.cluster import contingency_matrix

    counts = contingency_matrix(clusters.cluster[inside.rows], inside.labels, sparse=True)
    return float(counts.max(axis=1).sum() / len(inside))


def purity_curve(clusters: Clusters, truth: Truth, k: int) -> Table:
    """From 1 to the size of the largest cluster, and at `k`."""
    sizes = np.union1d(np.geomspace(1, clusters.rank.max() + 1, 24).round().astype(np.int64), [k])
    return {
        "k": sizes,
        "purity": np.array([purity(clusters, truth, size) for size in sizes]),
        "coverage": np.array([(clusters.rank < size).mean() for size in sizes]),
    }


def table_rows(table: Table) -> list[tuple]:
    """For a file: rounded, and with None for what is not known."""
    rows = zip(*(column.tolist() for column in table.values()), strict=True)
    return [tuple(_cell(value) for value in row) for row in rows]


def _cell(value: str | float) -> str | float | None:
    if not isinstance(value, float):
        return value
    return None if np.isnan(value) else round(value, 4)
