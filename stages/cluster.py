"""K-means on the features and on style, and the nearest neighbours."""

import numpy as np

from fewlabel.clustering.device import device
from fewlabel.clustering.kmeans import find_clusters, find_styles
from fewlabel.clustering.neighbours import find_neighbours
from fewlabel.features.views import Features
from fewlabel.storage.files import read_json

from .project.run import Metrics, Run, stage


@stage
def app(run: Run) -> Metrics:
    features = Features.load(run.data / "extract" / "pool")
    classes = read_json(run.data / "labels" / "classes.json")
    clusters = find_clusters(features, run.params.cluster.count, len(classes))
    clusters.save(run.out / "clusters.safetensors")
    find_styles(features).save(run.out / "styles.safetensors")
    neighbours, recall = find_neighbours(features)
    np.save(run.out / "neighbours.npy", neighbours)
    run.facts["device"] = device()
    return {"clusters": len(clusters.centroids), "neighbour_recall": recall}
