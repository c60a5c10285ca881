"""Joining the matched classifier's answer with that of the network that DYMatch trained."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..matching.calibration import calibrate, calibrated, guessed_rows
from ..matching.matched import Matched
from ..networks.classifier import Classifier, Inputs
from ..storage.arrays import evenly
from .second_look import margin, redone

TRIAL_IMAGES = 600
SURE_MARGIN = 13.0
"""Between the two best logits of a student that is sure."""

Asker = Callable[[Any], Tensor]
"""Gives the student's logits for some rows."""


@dataclass(frozen=True)
class SecondOpinion:
    student: Classifier | None
    blend: float
    sharpness: float = 1.0
    tail: float = 0.0

    def wanted(self, first: Tensor) -> Tensor:
        """The images whose first answer the student could overturn. The rest are not worth its time."""
        return (1 - self.blend) * margin(first) < self.blend * SURE_MARGIN

    def revised(self, first: Tensor, ask: Asker) -> Tensor:
        """The final logits. The student is asked only about the rows that need it."""
        return redone(first, self.wanted(first), lambda rows: first[rows].lerp(ask(rows), self.blend))

    def revise(self, first: Tensor, embedding: np.ndarray, pixels: np.ndarray | None) -> Tensor:
        """For images whose embedding is known."""
        return self.revised(first, _asker(self.student, embedding, pixels)) if self.student else first

    def probabilities(self, logits: Tensor) -> Tensor:
        return calibrated(logits, self.sharpness, self.tail)


def consult(
    student: Classifier | None, blend: float, matched: Matched, given: np.ndarray, inputs: Inputs
) -> tuple[SecondOpinion, Tensor]:
    """The calibrated second opinion, and the pool's final probabilities."""
    first, rows, accuracy = (
        torch.from_numpy(matched.logits),
        guessed_rows(given, matched.unknown),
        float(matched.accuracy),
    )
    ask = _asker(student, inputs.embedding, inputs.pixels) if student else None
    if ask and blend < 1:
        # One that differs from the matched labels more often than they are wrong is the weaker, so it counts for less.
        trial = rows[evenly(len(rows), TRIAL_IMAGES)]
        differs = float((ask(trial).argmax(dim=1) != first[trial].argmax(dim=1)).float().mean())
        blend *= min(1.0, (1 - accuracy) / (differs + 1e-9)) ** 2
    logits = SecondOpinion(student, blend).revised(first, ask) if ask else first
    # A student that strays far from the matched labels, which are mostly right, is mostly wrong.
    agreement = float((logits[rows].argmax(dim=1) == first[rows].argmax(dim=1)).float().mean())
    sharpness, probabilities = calibrate(logits, rows, min(accuracy, agreement))
    return SecondOpinion(student, blend, sharpness), probabilities


def _asker(student: Classifier, embedding: np.ndarray, pixels: np.ndarray | None) -> Asker:
    return student.scorer(pixels if student.encoder and pixels is not None else embedding, "second opinion")
