"""The network that DYMatch trains, and its training."""

from copy import deepcopy
from pathlib import Path

import numpy as np
import torch

from ..adaptation.adaptor import Adaptor
from ..matching.head import Head
from ..matching.matched import Matched
from ..networks.classifier import BACKBONE, FEATURES, UNIT_SCALE, Classifier, Inputs
from ..networks.hardware import device
from ..networks.inference import run_rows
from ..params import Dymatch
from ..storage.arrays import evenly
from .dymatch import DyMatch, batches, schedule
from .loop import seeded, train

CENTRING_IMAGES = 256


def new_student(inputs: Inputs, adaptor: Adaptor, head: Head, params: Dymatch, seed: int) -> Classifier:
    """On features or on the backbone, it starts as the matched classifier. Any other network starts afresh."""
    width, classes = head.weight.shape
    if params.network == BACKBONE:
        student = Classifier(inputs.encoder(BACKBONE, params.size), deepcopy(adaptor), width, classes, UNIT_SCALE)
        _recentre(student, inputs.of(BACKBONE))
    else:
        with seeded(seed):
            student = inputs.classifier(params.network, classes, params.size)
    if params.network in (FEATURES, BACKBONE):
        student.head.load_state_dict({"weight": head.weight.T / UNIT_SCALE, "bias": head.bias})
    if student.encoder and params.blocks:
        student.encoder.train_only_top(params.blocks)
    return student


def train_student(
    student: Classifier,
    inputs: Inputs,
    matched: Matched,
    given: np.ndarray,
    params: Dymatch,
    seed: int,
    checkpoints: Path | None = None,
) -> dict[str, np.ndarray]:
    """Train it in place, and return the history."""
    if params.guidance.start or params.guidance.end:
        sizes, usable = matched.sizes, np.flatnonzero(~matched.unknown)
    else:  # As published, with no help from matching.
        counts = np.bincount(given[given >= 0])
        sizes, usable = counts / counts.sum(), np.arange(len(given))
    with seeded(seed):
        objective = DyMatch(student, torch.tensor(sizes).float(), params)
    targets = torch.from_numpy(matched.logits).softmax(dim=1).numpy()
    draw = batches(inputs.of(params.network), given, targets, usable, matched.neighbours, params)
    return train(objective, draw, schedule(params, seed), checkpoints)


def _recentre(student: Classifier, pixels: np.ndarray) -> None:
    """Features shift when the input's size changes."""
    assert student.encoder is not None
    encoder = student.encoder.to(device())
    rows = evenly(len(pixels), CENTRING_IMAGES)
    features = list(run_rows(lambda batch: encoder(encoder.resize(batch)), pixels, rows, "centring"))
    student.neck.centre = torch.tensor(np.concatenate(features).mean(axis=0))
