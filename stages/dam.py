"""Domain adaptation on the confident subset."""

import numpy as np

from fewlabel.clustering.structure import Structure
from fewlabel.clustering.subset import Subset
from fewlabel.features.views import Features
from fewlabel.pipeline.dam import dam

from .project.run import Metrics, Run, stage
from .project.training import resources


@stage
def app(run: Run) -> Metrics:
    features, structure = Features.load(run.data / "extract" / "pool"), Structure.load(run.data / "cluster")
    subset, given = Subset.load(run.data / "subset" / "subset.safetensors"), np.load(run.data / "labels" / "given.npy")
    adapted = dam(
        features, structure, subset, given, run.params.dam, run.params.seed, resources(run), run.params.dymatch.flip
    )
    adapted.save(run.out)
    return adapted.metrics
