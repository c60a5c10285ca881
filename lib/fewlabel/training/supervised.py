"""Plain training on labelled rows."""

from pathlib import Path

import numpy as np
from torch import Tensor
from torch.nn import functional as F

from ..networks.classifier import Classifier
from .augment import weak
from .batches import Balanced, Bank, on_device, uniform_draws
from .loop import Objective, Schedule, Stats, train

BATCH = 64


class Supervised(Objective):
    def forward(self, progress: Tensor, inputs: Tensor, labels: Tensor, draws: Tensor) -> tuple[Tensor, Stats]:
        images = self.classifier.prepare(inputs)
        logits = self.classify(weak(images, draws, flip=True) if images.ndim == 4 else images)[1]
        return F.cross_entropy(logits, labels), {}


def fit(classifier: Classifier, bank: Bank, labels: np.ndarray, schedule: Schedule, checkpoints: Path | None) -> None:
    """Train on the rows whose label is not -1."""
    balanced = Balanced(labels)

    def draw(step: int, random: np.random.Generator) -> tuple[Tensor, ...]:
        rows = balanced.draw(random, BATCH)
        return bank[rows], on_device(labels[rows]), on_device(uniform_draws(random, BATCH))

    train(Supervised(classifier), draw, schedule, checkpoints)
