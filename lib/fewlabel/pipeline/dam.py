"""`dam`: from features to the embedding in which classes are matched."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from ..adaptation.adaptor import Adaptor
from ..adaptation.adversarial import BOTTLENECK, adapt
from ..adaptation.domains import fit_adaptor
from ..adaptation.pseudo_labels import PseudoLabels
from ..clustering.structure import Structure
from ..clustering.subset import Subset
from ..features.views import Features
from ..params import Dam
from ..training.loop import seeded
from .resources import Resources


@dataclass(frozen=True)
class Adapted:
    adaptor: Adaptor
    embedding: np.ndarray
    pseudo: PseudoLabels

    @property
    def metrics(self) -> dict[str, float]:
        """The number of domains, and each view's weight."""
        return {"domains": len(self.adaptor.styles), **self.adaptor.view_weights}

    def save(self, folder: Path) -> None:
        self.adaptor.save(folder / "adaptor.safetensors")
        np.save(folder / "embedding.npy", self.embedding)
        self.pseudo.save(folder / "pseudo_labels.safetensors")

    @classmethod
    def load(cls, folder: Path) -> Self:
        embedding = np.load(folder / "embedding.npy", mmap_mode="c")  # torch wants an array that it could write to.
        pseudo = PseudoLabels.load(folder / "pseudo_labels.safetensors")
        return cls(Adaptor.load(folder / "adaptor.safetensors"), embedding, pseudo)


def dam(
    features: Features,
    structure: Structure,
    subset: Subset,
    given: np.ndarray,
    params: Dam,
    seed: int,
    resources: Resources,
    flip: bool = False,
) -> Adapted:
    adaptor = fit_adaptor(features, subset.rows, given, structure.styles if params.method == "domains" else None)
    embedding, domain = adaptor.embed(features)
    clusters = structure.clusters
    if params.method != "adversarial":
        return Adapted(adaptor, embedding, PseudoLabels(clusters.cluster, np.ones(len(features), np.float32), domain))
    inputs, network = resources.inputs(embedding), params.training.network
    with seeded(seed):
        classifier = inputs.classifier(network, len(clusters.centroids), bottleneck=BOTTLENECK)
    resources.record(classifier)
    belief = adapt(classifier, inputs.of(network), clusters, subset, params.training, seed, resources.checkpoints, flip)
    return Adapted(adaptor, embedding, PseudoLabels(belief.argmax(axis=1), belief.max(axis=1), domain))
