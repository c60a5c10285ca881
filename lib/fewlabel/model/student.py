"""The network that DYMatch trains, and its training."""

from copy import deepcopy
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch

from ..adaptation.adaptor import Adaptor
from ..matching.head import Head
from ..matching.matched import Matched
from ..networks.classifier import UNIT_SCALE, Classifier, Inputs
from ..networks.inference import run_rows
from ..networks.names import BACKBONE, FEATURES
from ..params import Dymatch
from ..storage.arrays import evenly
from ..training.dymatch import DyMatch, batches, schedule
from ..training.loop import seeded, train

if TYPE_CHECKING:
    from ..networks.encoder import Encoder

CENTRING_IMAGES = 256


def new_student(inputs: Inputs, adaptor: Adaptor, head: Head, params: Dymatch, seed: int) -> Classifier:
    """On features or on the backbone, it starts as the matched classifier. Any other network starts afresh."""
    width, classes = head.weight.shape
    if params.network == BACKBONE:
        encoder = inputs.encoder(BACKBONE, params.size)
        student = Classifier(encoder, _recentred(adaptor, encoder, inputs.of(BACKBONE)), width, classes, UNIT_SCALE)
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


def _recentred(adaptor: Adaptor, encoder: "Encoder", pixels: np.ndarray) -> Adaptor:
    """Features shift when the input's size changes."""
    adaptor, encoder = deepcopy(adaptor), encoder.for_inference()
    encoder.widths()  # It names a size that the network can't take.
    rows = evenly(len(pixels), CENTRING_IMAGES)
    features = list(run_rows(lambda batch: encoder(encoder.resize(batch)), pixels, rows, "centring"))
    adaptor.centre += adaptor.completed(torch.tensor(np.concatenate(features))).mean(dim=0) - adaptor.mean
    return adaptor
