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
    def __init__(self, classifier: Classifier, flip: bool) -> None:
        super().__init__(classifier)
        self.flip = flip

    def forward(self, progress: Tensor, inputs: Tensor, labels: Tensor, draws: Tensor) -> tuple[Tensor, Stats]:
        return F.cross_entropy(self.classify_weak(inputs, draws)[1], labels), {}

    def classify_weak(self, inputs: Tensor, draws: Tensor) -> tuple[Tensor, Tensor]:
        """The features and logits of weakly augmented images. Embeddings can't be augmented."""
        prepared = self.classifier.prepare(inputs)
        return self.classify(weak(prepared, draws, self.flip) if self.classifier.encoder else prepared)


def fit(objective: Supervised, bank: Bank, labels: np.ndarray, schedule: Schedule, checkpoints: Path | None) -> None:
    """Train on the rows whose label is not -1."""
    balanced = Balanced(labels)

    def draw(step: int, random: np.random.Generator) -> tuple[Tensor, ...]:
        rows = balanced.draw(random, BATCH)
        return bank[rows], on_device(labels[rows]), on_device(uniform_draws(random, BATCH))

    train(objective, draw, schedule, checkpoints)
