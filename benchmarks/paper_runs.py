"""One run of either paper's method, from a data set to its test accuracies on the way."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from baselines import PlainFixMatch
from torch import Tensor

from fewlabel.clustering.clusters import Clusters, Styles
from fewlabel.clustering.structure import Structure
from fewlabel.clustering.subset import select_subset
from fewlabel.features.views import Features
from fewlabel.inputs.dataset import Dataset
from fewlabel.inputs.pack import pack
from fewlabel.inputs.truth import scored_rows
from fewlabel.matching.lidam import match_by_vote
from fewlabel.networks.classifier import Classifier, Inputs
from fewlabel.networks.encoder import Encoder
from fewlabel.networks.extract import extract
from fewlabel.networks.hardware import uses_bf16
from fewlabel.networks.pretrained import backbone_encoder
from fewlabel.params import Params
from fewlabel.pipeline.dam import dam
from fewlabel.pipeline.resources import Resources
from fewlabel.progress import progress
from fewlabel.storage.files import replacing, value_digest
from fewlabel.storage.pixels import read_pixels
from fewlabel.training.batches import Bank
from fewlabel.training.dymatch import DyMatch, batches, schedule
from fewlabel.training.loop import Schedule, seeded, train
from fewlabel.training.supervised import Supervised, fit

Note = Callable[[str, float], None]
"""Keeps a named point of a run's curve."""

POINTS = 8


class Job:
    """A data set with a test split, decoded once."""

    def __init__(self, images: str, work: Path) -> None:
        source = Path(images).absolute() if Path(images).exists() else images
        self.work, self.folder = work, work / f"{Path(source).name}-{value_digest(str(source))[:8]}"
        if not (packed := self.folder / "images").exists():
            with replacing(packed) as draft:
                draft.mkdir()
                pack(Dataset(source, None, None, work / "downloads"), draft, 224)
        self.pixels, self.test_pixels = (np.asarray(read_pixels(packed, split)) for split in ("pool", "test"))
        (rows, names), (self.test_rows, test_names) = scored_rows(packed, "pool"), scored_rows(packed, "test")
        self.classes = sorted(set(names))
        self.truth = np.full(len(self.pixels), -1)
        self.truth[rows] = np.searchsorted(self.classes, names)
        self.test_truth = np.array([self.classes.index(name) for name in test_names])

    def given(self, labels: int, seed: int) -> np.ndarray:
        """As many of each class."""
        random, given = np.random.default_rng(seed), np.full(len(self.truth), -1)
        for label in range(len(self.classes)):
            given[random.choice(np.flatnonzero(self.truth == label), labels // len(self.classes), False)] = label
        return given

    def accuracy(self, test_logits: Tensor) -> float:
        return float(np.mean(test_logits.argmax(dim=1).numpy()[self.test_rows] == self.test_truth))

    def score(self, classifier: Classifier, test_inputs: np.ndarray) -> float:
        return self.accuracy(classifier.logits(test_inputs, np.arange(len(test_inputs)), "test"))

    def purity(self, cluster: np.ndarray, rows: np.ndarray) -> float:
        """The share of `rows` that are of their cluster's commonest class."""
        rows = rows[self.truth[rows] >= 0]
        counts = np.zeros((cluster.max() + 1, len(self.classes)))
        np.add.at(counts, (cluster[rows], self.truth[rows]), 1)
        return float(counts.max(axis=1).sum() / len(rows))

    def embedded(self, params: Params) -> tuple[Features, Features, Clusters]:
        """The features of the pool and of the test set, and the pool's clusters."""
        folder = self.folder / f"features-{value_digest([params.backbone, params.extract.model_dump()])[:8]}"
        for split, pixels in (("pool", self.pixels), ("test", self.test_pixels)):
            if not (folder / split / "views.json").exists():  # It is written last.
                extract(self.backbone(params), pixels, self.work / "cache", folder / split)
        features, count = Features.load(folder / "pool"), params.cluster.number(len(self.classes))
        if not (kept := folder / f"clusters-{count}.safetensors").exists():
            from fewlabel.clustering.kmeans import find_clusters  # Only LiDAM needs FAISS.

            with replacing(kept) as draft:
                find_clusters(features, count).save(draft)
        return features, Features.load(folder / "test"), Clusters.load(kept)

    def backbone(self, params: Params) -> Encoder:
        return backbone_encoder(params, self.pixels.shape[1])


def lidam(
    job: Job, given: np.ndarray, params: Params, checkpoints: Path, note: Note, labels_only: bool = False
) -> float:
    """The stages up to classifier D, without the neighbour graph, which only the default method needs."""
    features, test, clusters = job.embedded(params)
    subset, seed, flip = select_subset(clusters, params.k, params.subset.split), params.seed, params.dymatch.flip
    structure = Structure(clusters, Styles(np.empty((0, 0)), np.empty(0, int)), np.empty((len(given), 0)))
    resources = Resources(job.pixels, partial(job.backbone, params), checkpoints=checkpoints)
    adapted = dam(features, structure, subset, given, params.dam, seed, resources, flip)
    training, rounds = params.match.training, list[Classifier]()
    inputs, test_inputs = (
        resources.inputs(adapted.embedding),
        Inputs(adapted.adaptor.embed(test)[0], job.test_pixels),
    )

    def classifier_d() -> Classifier:
        rounds.append(inputs.classifier(training.network, len(job.classes)))
        return rounds[-1]

    values = inputs.of(training.network)
    if labels_only:
        with seeded(seed):
            objective = Supervised(classifier_d(), flip)
        fit(objective, Bank(values), given, Schedule("labels", training.steps, training.lr, seed), checkpoints)
        return job.score(rounds[0], test_inputs.of(training.network))
    note("subset purity", job.purity(clusters.cluster, subset.rows))
    note("pool purity", job.purity(adapted.pseudo.cluster, np.arange(len(given))))
    match_by_vote(classifier_d, values, adapted.pseudo, subset.source, given, params.match, seed, checkpoints, flip)
    for number, classifier in enumerate(rounds, 1):
        note(f"round {number}", accuracy := job.score(classifier, test_inputs.of(training.network)))
    return accuracy


def dymatch(job: Job, given: np.ndarray, params: Params, checkpoints: Path, note: Note) -> float:
    """From scratch and unguided, so no backbone is needed."""
    settings, classes, rows = params.dymatch, len(job.classes), np.arange(len(given))
    equal = np.full((len(given), classes), 1 / classes, np.float32)
    with seeded(params.seed):
        network = Inputs(equal, job.pixels).classifier(settings.network, classes, settings.size)
        objective = DyMatch(network, torch.tensor(equal[0]), settings)

    def watch(step: int, averaged: Callable[[], Classifier]) -> None:
        if _is_point(step, settings.steps):
            note(f"step {step:,}", job.score(averaged(), job.test_pixels))

    draw = batches(job.pixels, given, equal, rows, rows[:, None], settings)
    train(objective, draw, schedule(settings, params.seed), checkpoints, watch)
    return job.score(network, job.test_pixels)


def reference(job: Job, given: np.ndarray, params: Params, checkpoints: Path, note: Note) -> float:
    """FixMatch in plain PyTorch. A stopped run starts again."""
    with seeded(params.seed):
        plain = PlainFixMatch(job.pixels, given, params.dymatch, uses_bf16())
        for step in progress("reference", range(1, params.dymatch.steps + 1)):
            plain.step()
            if _is_point(step, params.dymatch.steps):
                note(f"step {step:,}", job.accuracy(plain.logits(job.test_pixels)))
    return job.accuracy(plain.logits(job.test_pixels))


def _is_point(step: int, steps: int) -> bool:
    return step < steps and step % max(1, steps // POINTS) == 0
