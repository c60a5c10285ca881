"""The `k` images nearest each centroid, as a source and a target."""

from fewlabel.clustering.clusters import Clusters
from fewlabel.clustering.subset import select_subset

from .project.run import Metrics, Run, stage


@stage
def app(run: Run) -> Metrics:
    clusters = Clusters.load(run.data / "cluster" / "clusters.safetensors")
    subset = select_subset(clusters, run.params.k, run.params.subset.split)
    subset.save(run.out / "subset.safetensors")
    return {"images": len(subset.rows), "coverage": len(subset.rows) / len(clusters.cluster)}
