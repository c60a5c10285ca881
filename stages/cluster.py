"""K-means on the features and on style, and the nearest neighbours."""

from fewlabel.clustering.device import device
from fewlabel.clustering.structure import find_structure
from fewlabel.features.views import Features
from fewlabel.storage.files import read_json

from .project.run import Metrics, Run, stage


@stage
def app(run: Run) -> Metrics:
    features = Features.load(run.data / "extract" / "pool")
    structure = find_structure(features, read_json(run.data / "labels" / "cluster_count.json"))
    structure.save(run.out)
    run.facts["device"] = device()
    assert structure.recall is not None
    return {"clusters": len(structure.clusters.centroids), "neighbour_recall": structure.recall}
