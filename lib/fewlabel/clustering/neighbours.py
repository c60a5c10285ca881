"""Each image's nearest neighbours: exact, or from an inverted file where that stops paying."""

from typing import Any

import numpy as np

from ..features.views import Features
from ..progress import progress
from ..storage.arrays import evenly, pieces
from .device import device, faiss, placed

NEIGHBOURS = 15
EXACT_UP_TO = 40_000
CELL_SIZE = 400
CELLS_SEARCHED = 16


def find_neighbours(features: Features) -> tuple[np.ndarray, float]:
    """Each image's neighbours in every view, side by side, and the lowest recall among the views."""
    found = [nearest(features.directions(name), NEIGHBOURS) for name in features.class_views]
    return np.hstack([rows for rows, _ in found]), min(recall for _, recall in found)


def nearest(vectors: np.ndarray, count: int, exact_up_to: int = EXACT_UP_TO) -> tuple[np.ndarray, float]:
    """The rows nearest each row, itself included, and the share of true neighbours among them."""
    count = min(count + 1, len(vectors))
    exact = len(vectors) <= exact_up_to or device() == "cuda"
    index = placed(faiss.IndexFlatIP(vectors.shape[1])) if exact else _inverted_file(vectors)
    index.add(vectors)
    rows = np.empty((len(vectors), count), np.int32)
    with progress("neighbours", total=len(vectors)) as bar:
        for piece in pieces(len(vectors), 8192):
            found = index.search(vectors[piece], count)[1]
            rows[piece] = np.where(found < 0, np.arange(piece.start, piece.stop)[:, None], found)
            bar.update(len(found))
    return rows, 1.0 if exact else _recall(vectors, rows)


def _inverted_file(vectors: np.ndarray) -> Any:
    cells = max(1, len(vectors) // CELL_SIZE)
    index = faiss.index_factory(vectors.shape[1], f"IVF{cells},Flat", faiss.METRIC_INNER_PRODUCT)
    index.train(vectors[evenly(len(vectors), 50 * cells)])
    faiss.extract_index_ivf(index).nprobe = CELLS_SEARCHED
    return index


def _recall(vectors: np.ndarray, rows: np.ndarray) -> float:
    sample = evenly(len(vectors), 500)
    true = faiss.knn(vectors[sample], vectors, rows.shape[1], faiss.METRIC_INNER_PRODUCT)[1]
    return float((true[:, 1:, None] == rows[sample][:, None, :]).any(axis=2).mean())
