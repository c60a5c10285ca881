"""A second model's view of some images, and what the classes' names say."""

import numpy as np

from fewlabel.clustering.structure import Structure
from fewlabel.clustering.subset import Subset
from fewlabel.features.names import Names
from fewlabel.features.views import Features
from fewlabel.storage.files import read_json

from .project.run import Metrics, Run, stage


@stage
def app(run: Run) -> Metrics:
    classes, given = read_json(run.data / "labels" / "classes.json"), np.load(run.data / "labels" / "given.npy")
    if not run.params.look.model:
        Names.unread(given, classes).save(run.out / "names.safetensors")
        return {"seen": 0}

    from fewlabel.networks.extract import cache_name  # torch and timm take seconds to import.
    from fewlabel.pipeline.look import look, read_names

    from .project.training import resources

    features, structure = Features.load(run.data / "extract" / "pool"), Structure.load(run.data / "cluster")
    subset, texts = Subset.load(run.data / "subset" / "subset.safetensors"), run.params.labels.texts(classes)
    means = resources(run)
    assert means.second and means.pixels is not None
    view = look(features, structure, subset, given, texts, run.params.k, run.params.seed, means)
    view.save(run.out / "view.safetensors")
    read_names(features, view, given, texts, means.second, run.caches).save(run.out / "names.safetensors")
    tower = means.second.image_tower(means.pixels.shape[1])
    print(f"{run.params.look.model} looked at {len(view.rows):,} of {len(features):,} images.")
    run.facts |= {"device": tower.hardware, "weights": {"name": run.params.look.model, "sha256": tower.origin}}
    run.facts["cache"] = cache_name(tower, tower.hardware)
    return {"seen": len(view.rows)}
