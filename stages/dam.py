"""Domain adaptation on the confident subset."""

from fewlabel.clustering.structure import Structure
from fewlabel.clustering.subset import Subset
from fewlabel.pipeline.dam import dam

from .project.run import Metrics, Run, stage
from .project.training import looked_features, names, resources


@stage
def app(run: Run) -> Metrics:
    features, structure = looked_features(run), Structure.load(run.data / "cluster")
    subset, given = Subset.load(run.data / "subset" / "subset.safetensors"), names(run).seeded
    adapted = dam(
        features, structure, subset, given, run.params.dam, run.params.seed, resources(run), run.params.dymatch.flip
    )
    adapted.save(run.out)
    return adapted.metrics
