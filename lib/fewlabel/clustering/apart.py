"""Clustering for a caller that runs it in another process. Importing this does not load FAISS."""

import numpy as np

from ..features.views import Features
from .clusters import Clusters


def cluster_features(features: Features, count: int | str, classes: int) -> tuple[Clusters, np.ndarray]:
    from .kmeans import find_clusters
    from .neighbours import find_neighbours

    return find_clusters(features, count, classes), find_neighbours(features)[0]
