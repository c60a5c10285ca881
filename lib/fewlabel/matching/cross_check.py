"""The accuracy to expect, from matching again with half of the labels hidden."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from .. import constants
from ..storage.arrays import evenly
from . import accuracy
from .calibration import calibrated, fit_sharpness, guessed_rows
from .estimate import Estimate

if TYPE_CHECKING:
    from .matching import Matching

SAMPLE = 1000
SHARPNESSES = np.geomspace(1e-3, 30, 24).tolist()
LARGE = 2_000_000
"""Images times classes. Past this, the labels are halved once and not three times."""


def cross_check(matching: "Matching") -> tuple[Estimate, Tensor]:
    """The estimate for the graph method's answer, and for each given label, what runs without it made of its image."""
    labelled = matching.labelled
    rows = guessed_rows(labelled.given, matching.unknown)
    rows, counts = rows[evenly(len(rows), SAMPLE)], labelled.targets[labelled.real].sum(dim=0)
    can_hide = (counts > 1)[labelled.classes]
    if not can_hide.any():
        return _without_hiding(matching, rows), labelled.targets[labelled.real]

    splits = 3 if matching.own_logits.numel() < LARGE else 1
    held_out, evidence, agreement = torch.zeros_like(labelled.targets), np.zeros_like(accuracy.ACCURACIES), 0.0
    for split in range(splits):
        beliefs = []
        for half in labelled.halves(split):
            logits, hidden = matching.rerun(half), torch.tensor(half.given < 0)[labelled.rows] & can_hide
            beliefs.append(logits[rows].softmax(dim=1))
            held_out[hidden] += logits[labelled.rows[hidden]] / splits
            evidence += _hits(logits[rows], logits[labelled.rows[hidden]], labelled.classes[hidden]) / splits
        agreement += float((beliefs[0] * beliefs[1]).sum(dim=1).mean()) / splits
    confidence = float(matching.own_logits[rows].softmax(dim=1).amax(dim=1).mean())
    estimate = (
        accuracy.from_halves(agreement, confidence, counts.numpy()).after(evidence, constants.HIDDEN_BLUR).estimate
    )
    probabilities = calibrated(held_out, fit_sharpness(matching.own_logits[rows], estimate.accuracy))
    return estimate, torch.where(can_hide[:, None], probabilities, labelled.targets)[labelled.real]


def for_other_answer(matching: "Matching", estimate: Estimate) -> Estimate:
    """Another method is right as often as the graph method's probabilities say, or better if it knows more."""
    rows = guessed_rows(matching.labelled.given, matching.unknown)
    ours, theirs = matching.own_logits[rows], matching.logits[rows].argmax(dim=1, keepdim=True)

    def given_ours(right: float) -> float:
        return min(right, float(calibrated(ours, fit_sharpness(ours, right)).gather(1, theirs).mean()))

    return replace(estimate, accuracy=given_ours(estimate.accuracy), low=given_ours(estimate.low))


def _hits(pool: Tensor, hidden: Tensor, classes: Tensor) -> np.ndarray:
    if not len(hidden):
        return np.zeros_like(accuracy.ACCURACIES)
    some = evenly(len(hidden), SAMPLE)
    hidden, classes = hidden[some], classes[some]
    means = np.array([float(calibrated(pool, sharpness).amax(dim=1).mean()) for sharpness in SHARPNESSES])
    confidences = np.stack([calibrated(hidden, sharpness).amax(dim=1).numpy() for sharpness in SHARPNESSES])
    return accuracy.hits_likelihood(means, confidences, (hidden.argmax(dim=1) == classes).numpy(), 1 / pool.shape[1])


def _without_hiding(matching: "Matching", rows: np.ndarray) -> Estimate:
    labelled, labels, classes = matching.labelled, matching.own_logits.argmax(dim=1), len(matching.sizes)
    names = matching.probes.names
    if not labelled.real.all():  # Names may be wrong in any way, and nothing here would show it.
        as_named = float((names[rows].argmax(dim=1) == labels[rows]).float().mean())
        return replace(accuracy.from_one_run(as_named, classes).estimate, low=0.0, high=1.0)
    coherence = float((labels[matching.graph.neighbours[rows]] == labels[rows, None]).float().mean())
    belief = accuracy.from_one_run(coherence, classes)
    if names.shape[1]:  # They never saw the labels, so their hits count as hidden ones, and as a lower bound.
        belief = belief.after(np.maximum.accumulate(_hits(names[rows], names[labelled.rows], labelled.classes)))
    if len(rows) < 2:
        return belief.estimate
    pool, given = (_pairs(matching.embedding[some]) for some in (rows, labelled.rows))
    close = int((given > pool.quantile(1 - belief.chance)).sum())
    return belief.after(accuracy.close_pairs_likelihood(close, classes)).estimate


def _pairs(vectors: Tensor) -> Tensor:
    return (vectors @ vectors.T)[torch.ones(len(vectors), len(vectors), dtype=torch.bool).triu(1)]
