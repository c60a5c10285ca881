"""The accuracy to expect, from matching again with other labels."""

from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from .estimate import Estimate

if TYPE_CHECKING:
    from .matching import Matching


def cross_check(matching: "Matching", logits: Tensor) -> tuple[Estimate, Tensor]:
    """Match again on halves of the labels: the accuracy to expect, and what is made of each hidden label."""
    labelled, chance = matching.labelled, 1 / logits.shape[1]
    can_hide = (labelled.counts > 1)[labelled.classes]
    if not can_hide.any():
        return Estimate((1 + chance) / 2, chance, 1.0, chance), labelled.targets
    held_out, disagreements = torch.zeros_like(labelled.targets), []
    for split in range(3):
        runs = []
        for half in labelled.halves(split):
            runs.append(matching.rerun(half).softmax(dim=1))
            held_out += runs[-1][labelled.rows] * torch.tensor(half.given < 0)[labelled.rows, None] / 3
        disagreements.append(float(1 - (runs[0] * runs[1]).sum(dim=1).mean()))
    error = float(np.median(disagreements))
    accuracy = 1 - 1.1 * error / (1 + error)
    estimate = Estimate(accuracy, max(0, accuracy - 0.1), min(1, accuracy + 0.1), chance)
    return estimate, torch.where(can_hide[:, None], held_out, labelled.targets)
