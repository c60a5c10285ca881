"""Choose the views and the domains that the labels support, and align those domains.

Taking each domain's mean from its features leaves a linear discriminator nothing to find, so this is
the adversarial game solved in closed form.
"""

from itertools import product

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ..clustering.clusters import Styles
from ..features.views import Features
from ..storage.arrays import evenly
from .adaptor import Adaptor
from .evidence import agreement, left_out_likelihood, marginal_likelihood, witnesses

SAMPLE = 20_000
WIDTH = 512
WHITENING = 0.15
SMALLEST_DOMAIN = 20
EVIDENCE_WEIGHT = 4.0
"""The classes' evidence is correlated, so it counts as that of a few."""
OBJECT_PRIOR = 3.0
"""The log odds of the backbone's own output over an inner view, before any label is seen."""
AGREEMENT_WEIGHT = 20.0
"""Five points of agreement count as much as one nat of likelihood."""
OBJECT_SHARE_WITHOUT_EVIDENCE = 0.8


def fit_adaptor(features: Features, subset: np.ndarray, given: np.ndarray, styles: Styles | None) -> Adaptor:
    """With no `styles`, nothing is aligned."""
    widths, views = list(features.widths.values()), len(features.class_views)
    mean = torch.tensor(features.values.mean(axis=0, dtype=np.float64)).float()
    adaptor = Adaptor(
        widths=torch.tensor(widths),
        mean=mean,
        centre=_centre(features, mean, given),
        mix=_mix_without_evidence(views),
        styles=torch.zeros(1, widths[-1]),
        shifts=torch.zeros(1, sum(widths[:views])),
        projection=torch.empty(0),
    )
    sample = torch.tensor(features.values[subset[evenly(len(subset), SAMPLE)]])
    rows = witnesses(given)
    if len(rows) and views > 1:
        seen, labels = torch.tensor(features.values[rows]), torch.tensor(given[rows])
        _choose_mix(adaptor, seen, labels)
        _choose_domains(adaptor, sample, seen, labels, styles.candidates() if styles else [])
    adaptor.projection = _whitening(adaptor.aligned(torch.tensor(features.values[evenly(len(features), SAMPLE)])))
    return adaptor


def _centre(features: Features, mean: Tensor, given: np.ndarray) -> Tensor:
    """Between the classes. With few of them, a large one can hold the pool's mean, and so have no direction."""
    classes, width = given.max() + 1, sum(features.widths[name] for name in features.class_views)
    between = np.mean(
        [features.values[np.flatnonzero(given == label)].mean(axis=0) for label in range(classes)], axis=0
    )
    centre = mean.clone()
    centre[:width].lerp_(torch.tensor(between[:width]), min(1.0, 3 / float(classes)))
    return centre


def _mix_without_evidence(views: int) -> Tensor:
    inner = torch.ones(views - 1) * (1 - OBJECT_SHARE_WITHOUT_EVIDENCE) / (views - 1)
    return torch.cat([1 - inner.sum(dim=0, keepdim=True), inner])


def _choose_mix(adaptor: Adaptor, seen: Tensor, labels: Tensor) -> None:
    """The posterior mean over a grid of mixes."""
    mixes = torch.tensor([mix for mix in product(range(5), repeat=len(adaptor.mix)) if sum(mix) == 4]) / 4
    evidence = []
    for mix in mixes:
        adaptor.mix = mix
        evidence.append(marginal_likelihood(adaptor.aligned(seen), labels))
    weight = min(EVIDENCE_WEIGHT, len(labels.unique()))
    adaptor.mix = (weight * torch.tensor(evidence) + OBJECT_PRIOR * mixes[:, 0]).softmax(dim=0) @ mixes


def _choose_domains(adaptor: Adaptor, sample: Tensor, seen: Tensor, labels: Tensor, styles: list[np.ndarray]) -> None:
    """Keep the grouping under which the labels best agree with each other, which may be none."""
    unaligned, pool = adaptor.aligned(sample), sample[evenly(len(sample), 1500)]

    def support() -> float:
        aligned = adaptor.aligned(seen)
        return left_out_likelihood(aligned, labels) + AGREEMENT_WEIGHT * agreement(
            aligned, labels, adaptor.aligned(pool)
        )

    # The fewer the classes, the likelier that a style coincides with one of them.
    options = [(support() + 20 / len(labels.unique()) ** 2, adaptor.styles, adaptor.shifts)]
    for centroids in styles:
        adaptor.styles = torch.tensor(centroids)
        members = F.one_hot(adaptor.domain(sample), len(centroids)).float().T
        if members.sum(dim=1).min() >= SMALLEST_DOMAIN:
            adaptor.shifts = F.normalize(members, p=1, dim=1) @ unaligned - unaligned.mean(dim=0)
            options.append((support(), adaptor.styles, adaptor.shifts))
    _, adaptor.styles, adaptor.shifts = max(options, key=lambda option: option[0])


def _whitening(features: Tensor) -> Tensor:
    """Principal directions, with the strongest toned down a little so that they do not drown the rest."""
    variances, directions = torch.linalg.eigh((features.T @ features / len(features)).double())
    floor = 0.01 * variances.mean() + 1e-12
    return (directions * (variances.clamp(min=0) + floor) ** -WHITENING).flip(1)[:, :WIDTH].float().contiguous()
