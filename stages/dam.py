"""Domain adaptation on the confident subset."""

import numpy as np

from fewlabel.adaptation.adversarial import BOTTLENECK, adapt
from fewlabel.adaptation.domains import fit_adaptor
from fewlabel.adaptation.pseudo_labels import PseudoLabels
from fewlabel.clustering.clusters import Clusters, Styles
from fewlabel.clustering.subset import Subset
from fewlabel.features.views import Features
from fewlabel.training.loop import seeded

from .project.run import Metrics, Run, stage
from .project.training import network_facts, training_inputs


@stage
def app(run: Run) -> Metrics:
    params, seed = run.params.dam, run.params.seed
    features = Features.load(run.data / "extract" / "pool")
    clusters = Clusters.load(run.data / "cluster" / "clusters.safetensors")
    subset = Subset.load(run.data / "subset" / "subset.safetensors")
    styles = Styles.load(run.data / "cluster" / "styles.safetensors") if params.method == "domains" else None

    adaptor = fit_adaptor(features, subset.rows, np.load(run.data / "labels" / "given.npy"), styles)
    adaptor.save(run.out / "adaptor.safetensors")
    embedding, domain = adaptor.embed(features.values)
    np.save(run.out / "embedding.npy", embedding)

    pseudo = PseudoLabels(clusters.cluster, np.ones(len(features), np.float32), domain)
    if params.method == "adversarial":
        inputs, network = training_inputs(run.data, run.out), params.training.network
        with seeded(seed):
            classifier = inputs.classifier(network, len(clusters.centroids), bottleneck=BOTTLENECK)
        run.facts |= network_facts(classifier)
        belief = adapt(classifier, inputs.of(network), clusters, subset, params.training, seed, run.checkpoints)
        pseudo = PseudoLabels(belief.argmax(axis=1), belief.max(axis=1), domain)
    pseudo.save(run.out / "pseudo_labels.safetensors")
    return {
        "domains": len(adaptor.styles),
        **dict(zip(features.class_views, adaptor.mix.tolist(), strict=True)),
    }
