"""Joining the matched classifier's answer with that of the network that DYMatch trained."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..matching.calibration import calibrated, fit_sharpness
from ..matching.matched import Matched
from ..networks.classifier import Classifier, Inputs
from ..storage.arrays import evenly

TRIAL_IMAGES = 600
FEWEST_UNLABELLED = 50
SURE_MARGIN = 13.0
"""Between the two best logits of a student that is sure."""


@dataclass(frozen=True)
class SecondOpinion:
    student: Classifier | None
    blend: float
    sharpness: float = 1.0

    def wanted(self, first: Tensor) -> Tensor:
        """The images whose first answer the student could overturn. The rest are not worth its time."""
        best = first.topk(2).values
        return (1 - self.blend) * (best[:, 0] - best[:, 1]) < self.blend * SURE_MARGIN

    def joined(self, first: Tensor, second: Tensor) -> Tensor:
        return torch.lerp(first, second, self.blend)

    def revise(self, first: Tensor, embedding: np.ndarray, pixels: np.ndarray | None) -> Tensor:
        """The final logits. The student looks only at the images that need it."""
        if self.student is None:
            return first
        rows = self.wanted(first).nonzero()[:, 0]
        second = _ask(self.student, rows.numpy(), embedding, pixels)
        return first.index_copy(0, rows, self.joined(first[rows], second))

    def probabilities(self, logits: Tensor) -> Tensor:
        return calibrated(logits, self.sharpness)


def consult(
    student: Classifier | None, blend: float, matched: Matched, given: np.ndarray, inputs: Inputs
) -> tuple[SecondOpinion, Tensor]:
    """The calibrated second opinion, and the pool's final probabilities."""
    first, embedding, pixels = torch.from_numpy(matched.logits), inputs.embedding, inputs.pixels
    if student and blend < 1:
        # One that differs from the matched labels more often than they are wrong is the weaker, so it gets less say.
        rows = evenly(len(first), TRIAL_IMAGES)
        differs = (_ask(student, rows, embedding, pixels).argmax(dim=1) != first[rows].argmax(dim=1))[
            ~matched.unknown[rows]
        ]
        blend *= min(1.0, (1 - float(matched.accuracy)) / (float(differs.float().mean()) + 1e-9)) ** 2
    logits = SecondOpinion(student, blend).revise(first, embedding, pixels)
    # A classifier is surer of the images whose labels it was told than it will be of new ones.
    unlabelled = ~matched.unknown & (given < 0)
    typical = torch.from_numpy(unlabelled if unlabelled.sum() >= FEWEST_UNLABELLED else ~matched.unknown)
    # A student that strays far from the matched labels, which are mostly right, is mostly wrong.
    agreement = float((logits.argmax(dim=1) == first.argmax(dim=1))[typical].float().mean())
    opinion = SecondOpinion(student, blend, fit_sharpness(logits[typical], min(float(matched.accuracy), agreement)))
    return opinion, opinion.probabilities(logits)


def _ask(student: Classifier, rows: np.ndarray, embedding: np.ndarray, pixels: np.ndarray | None) -> Tensor:
    return student.logits(pixels if student.encoder and pixels is not None else embedding, rows, "second opinion")
