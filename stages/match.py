"""A true class for every image."""

import numpy as np

from fewlabel.clustering.subset import Subset
from fewlabel.features.views import Features
from fewlabel.pipeline.dam import Adapted
from fewlabel.pipeline.match import match
from fewlabel.storage.arrays import mapped

from .project.run import Metrics, Run, stage
from .project.training import names, resources


@stage
def app(run: Run) -> Metrics:
    features, neighbours = Features.load(run.data / "extract" / "pool"), mapped(run.data / "cluster" / "neighbours.npy")
    subset, given = Subset.load(run.data / "subset" / "subset.safetensors"), np.load(run.data / "labels" / "given.npy")
    adapted = Adapted.load(run.data / "dam")
    matching = match(
        features,
        neighbours,
        subset,
        adapted,
        given,
        names(run),
        run.params.match,
        run.params.seed,
        resources(run),
        run.params.dymatch.flip,
    )
    matching.matched.save(run.out / "matched.safetensors")
    matching.head.save(run.out / "head.safetensors")
    return matching.matched.metrics
