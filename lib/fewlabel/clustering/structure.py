"""All that the pool shows without labels. Importing this does not load FAISS."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from ..features.views import Features
from ..storage.arrays import mapped
from .clusters import Clusters, Styles


@dataclass(frozen=True)
class Structure:
    clusters: Clusters
    styles: Styles
    neighbours: np.ndarray
    """The nearest rows in each view, side by side."""
    recall: float | None = None
    """The share of true neighbours that the search found. The files don't hold it."""

    def save(self, folder: Path) -> None:
        self.clusters.save(folder / "clusters.safetensors")
        self.styles.save(folder / "styles.safetensors")
        np.save(folder / "neighbours.npy", self.neighbours)

    @classmethod
    def load(cls, folder: Path) -> Self:
        clusters, styles = Clusters.load(folder / "clusters.safetensors"), Styles.load(folder / "styles.safetensors")
        return cls(clusters, styles, mapped(folder / "neighbours.npy"))


def find_structure(features: Features, count: int | None, earlier: Structure | None = None) -> Structure:
    """With `count` clusters, or many small ones. The neighbours and styles of an `earlier` one are kept."""
    from .kmeans import find_clusters, find_styles
    from .neighbours import find_neighbours

    clusters = find_clusters(features, count)
    if earlier:
        return replace(earlier, clusters=clusters)
    return Structure(clusters, find_styles(features), *find_neighbours(features))


def find_structure_apart(features: Features, count: int | None, earlier: Structure | None = None) -> Structure:
    """In another process, since FAISS and torch in one crash on macOS."""
    from joblib import Parallel, cpu_count, delayed, parallel_config

    with parallel_config("loky", inner_max_num_threads=cpu_count(), max_nbytes=None):
        [structure] = Parallel(n_jobs=2)([delayed(find_structure)(features, count, earlier)])
    return structure
