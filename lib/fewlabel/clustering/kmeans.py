"""FAISS K-means, on the GPU where there is one."""

import numpy as np

from ..errors import UserError
from ..features.views import OBJECT, STYLE, Features
from .clusters import Clusters, Styles
from .device import cards, faiss

IMAGES_PER_CLUSTER = 40
MOST_CLUSTERS = 1024
DOMAIN_COUNTS = (2, 3, 4, 6)


def kmeans(vectors: np.ndarray, count: int, seed: int = 0) -> Clusters:
    trainer = faiss.Kmeans(
        vectors.shape[1],
        count,
        niter=20,
        # A poor start matters when each cluster must be a class, and not when there are many.
        nredo=max(1, min(10, 200 // count)),
        init_method=faiss.ClusteringInitMethod_KMEANS_PLUS_PLUS,
        min_points_per_centroid=1,
        max_points_per_centroid=max(64, 50_000 // count),
        seed=seed,
    )
    trainer.gpu = cards()  # The constructor reads 1 as True, which means every card.
    trainer.train(vectors)
    distance, cluster = trainer.assign(vectors)
    return Clusters.ranked(np.asarray(trainer.centroids), cluster, distance)


def find_clusters(features: Features, count: int | None) -> Clusters:
    images = len(features)
    count = count or int(np.clip(images // IMAGES_PER_CLUSTER, 1, MOST_CLUSTERS))
    if count > images:
        raise UserError(f"cluster.count is {count}, but there are only {images} different images.")
    return kmeans(features.directions(OBJECT), count)


def find_styles(features: Features) -> Styles:
    counts = [count for count in DOMAIN_COUNTS if count * IMAGES_PER_CLUSTER <= len(features)]
    if STYLE not in features.widths or not counts:
        return Styles(np.empty((0, 0), np.float32), np.empty(0, np.int64))
    style = features.directions(STYLE)
    return Styles(np.concatenate([kmeans(style, n).centroids for n in counts]), np.repeat(counts, counts))
