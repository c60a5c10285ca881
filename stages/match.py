"""A true class for every image."""

import numpy as np
import torch

from fewlabel.adaptation.pseudo_labels import PseudoLabels
from fewlabel.clustering.subset import Subset
from fewlabel.matching.graph import Graph
from fewlabel.matching.labels import Labels
from fewlabel.matching.lidam import match_by_vote
from fewlabel.matching.match import match_by_graph, match_by_probe, match_from
from fewlabel.networks.classifier import Classifier
from fewlabel.storage.arrays import mapped

from .project.run import Metrics, Run, stage
from .project.training import network_facts, training_inputs


@stage
def app(run: Run) -> Metrics:
    params = run.params.match
    embedding = torch.from_numpy(np.load(run.data / "dam" / "embedding.npy"))
    graph = Graph(embedding, mapped(run.data / "cluster" / "neighbours.npy"))
    given = np.load(run.data / "labels" / "given.npy")
    labels = Labels(given)
    subset = Subset.load(run.data / "subset" / "subset.safetensors")
    pseudo = PseudoLabels.load(run.data / "dam" / "pseudo_labels.safetensors")

    if params.method == "graph":
        matched, head = match_by_graph(embedding, graph, pseudo.cluster, subset.rows, labels, params.rounds)
    elif params.method == "probe":
        matched, head = match_by_probe(embedding, graph, labels)
    else:
        inputs, network = training_inputs(run.data, run.data / "dam"), params.training.network

        def classifier_d() -> Classifier:
            classifier = inputs.classifier(network, int(given.max()) + 1)
            run.facts |= network_facts(classifier)
            return classifier

        logits = match_by_vote(
            classifier_d,
            inputs.of(network),
            pseudo,
            subset.source,
            given,
            params,
            run.params.seed,
            run.checkpoints,
        )
        matched, head = match_from(logits, embedding, graph, labels)
    matched.save(run.out / "matched.safetensors")
    head.save(run.out / "head.safetensors")
    return {"expected_accuracy": float(matched.accuracy), "unknown": int(matched.unknown.sum())}
