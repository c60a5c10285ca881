"""`match`: a class for every image, by the method that the params name."""

import numpy as np
import torch

from ..clustering.subset import Subset
from ..features.names import Names
from ..features.views import OBJECT, Features
from ..matching.lidam import match_by_vote
from ..matching.matching import Matching
from ..networks.classifier import Classifier
from ..params import Match
from .dam import Adapted
from .resources import Resources


def match(
    features: Features,
    neighbours: np.ndarray,
    subset: Subset,
    adapted: Adapted,
    given: np.ndarray,
    names: Names,
    params: Match,
    seed: int,
    resources: Resources,
    flip: bool = False,
) -> Matching:
    embedding = torch.from_numpy(adapted.embedding)
    matching = Matching(embedding, features.view(OBJECT), neighbours, subset.rows, given, names, params.rounds)
    if params.method == "graph":
        return matching
    if params.method == "probe":
        return matching.by_probe()
    inputs, network = resources.inputs(adapted.embedding), params.training.network

    def classifier_d() -> Classifier:
        classifier = inputs.classifier(network, int(names.seeded.max()) + 1)
        resources.record(classifier)
        return classifier

    values = inputs.of(network)
    trained = match_by_vote(
        classifier_d, values, adapted.pseudo, subset.source, names.seeded, params, seed, resources.checkpoints, flip
    )
    return matching.by_classifier(trained, values)
