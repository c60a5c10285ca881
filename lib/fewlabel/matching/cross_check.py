"""The accuracy to expect, from matching again with other labels."""

import numpy as np
import torch
from torch import Tensor

from ..progress import progress
from .calibration import disagreement, estimate_accuracy
from .iterate import Matcher
from .labels import Labels
from .start import Starter

REPEATS = 3
ONCE_FROM = 2_000_000
"""Images times classes. With that many, one repeat is steady enough."""
REDRAWN_POWER = 1.25
"""Matched classes are easier to find again than true ones."""


def cross_check(
    starter: Starter, matcher: Matcher, labels: Labels, sizes: Tensor, logits: Tensor
) -> tuple[float, Tensor]:
    """Match again on halves of the labels: the accuracy to expect, and what is made of each hidden label."""
    repeats = REPEATS if logits.numel() < ONCE_FROM else 1
    can_hide = (labels.counts > 1)[labels.classes]
    if not can_hide.any():
        return _accuracy_by_redrawing(starter, matcher, labels, logits, repeats), labels.targets
    held_out, disagreements = torch.zeros_like(labels.targets), []
    for split in progress("cross-check", range(repeats)):
        runs = []
        for half in labels.halves(split):
            beliefs = matcher.settle(starter.start(half), half, sizes).logits.softmax(dim=1)
            held_out += beliefs[labels.rows] * torch.tensor(half.given < 0)[labels.rows, None] / repeats
            runs.append(beliefs[matcher.known > 0])
        disagreements.append(disagreement(*runs))
    right = (held_out.argmax(dim=1) == labels.classes)[can_hide]
    accuracy = estimate_accuracy(float(np.median(disagreements)), right)
    return accuracy, torch.where(can_hide[:, None], held_out, labels.targets)


def accuracy_by_probe(logits: Tensor, embedding: Tensor, labels: Labels) -> float:
    """A rough guess for a classifier that can't be run again: confidence, tempered by agreement with a probe."""
    confidence, answer = logits.softmax(dim=1).max(dim=1)
    agrees = (embedding @ labels.probe(embedding[labels.rows])).argmax(dim=1) == answer
    return float(confidence.mean() * agrees.float().mean().sqrt())


def _accuracy_by_redrawing(starter: Starter, matcher: Matcher, labels: Labels, logits: Tensor, repeats: int) -> float:
    """With no label to hide: how much of the answer comes back from a random image of each matched class."""
    answer, agreements = np.where(labels.given < 0, logits.argmax(dim=1).numpy(), labels.given), []
    for seed in progress("cross-check", range(repeats)):
        order = np.random.default_rng(seed).permutation(len(answer))
        rows, given = order[np.unique(answer[order], return_index=True)[1]], np.full(len(answer), -1)
        given[rows] = answer[rows]
        redrawn = Labels(given)
        start = Starter(starter.embedding, starter.graph, starter.votes, redrawn).start(redrawn)
        again = matcher.settle_with_sizes(start, redrawn, disagreement=1)[0].logits
        agreements.append(1 - disagreement(again.softmax(dim=1), logits.softmax(dim=1)))
    chance = 1 / logits.shape[1]
    return chance + (1 - chance) * max(0.0, (float(np.mean(agreements)) - chance) / (1 - chance)) ** REDRAWN_POWER
