"""Choose the views and the domains that the labels support, and align those domains.

Taking each domain's mean from its features leaves a linear discriminator nothing to find, so this is
the adversarial game solved in closed form.
"""

from itertools import combinations_with_replacement

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from .. import constants
from ..clustering.clusters import Styles
from ..features.views import LAYOUT, MIDDLE, STYLE, TEXTURE, Features
from ..storage.arrays import evenly
from .adaptor import Adaptor, nearest_style
from .evidence import agreement, comparable_rows, left_out_likelihood, log_evidence

SAMPLE = 2000
"""The images from which means and principal directions are taken."""
SMALLEST_DOMAIN = 20
MIX_PARTS = 4
"""Mixes are tried in quarters."""


def fit_adaptor(features: Features, subset: np.ndarray, given: np.ndarray, styles: Styles | None) -> Adaptor:
    """With no `styles`, nothing is aligned."""
    widths = [features.widths[name] for name in features.class_views]
    adaptor = Adaptor(
        list(features.widths),
        None if features.regression is None else torch.tensor(features.regression),
        widths=torch.tensor(list(features.widths.values())),
        mean=torch.tensor(features.mean),
        centre=torch.tensor(features.mean),
        mix=torch.ones(len(widths)),
        styles=torch.zeros(1, features.widths.get(STYLE, 1)),
        shifts=torch.zeros(1, sum(widths)),
        projection=torch.empty(0),
    )
    _move_centre(adaptor, features, given)
    rows = comparable_rows(given)
    labelled, labels = adaptor.units(torch.tensor(features.rows(rows))), torch.tensor(given[rows])
    adaptor.mix = _posterior_mix(labelled, labels, adaptor.class_views)
    sample = adaptor.units(torch.tensor(features.rows(subset[evenly(len(subset), SAMPLE)])))
    if len(rows) and styles and styles.candidates():
        _choose_domains(adaptor, sample, labelled, labels, styles.candidates())
    aligned = adaptor.mixed(sample) - adaptor.shifts[adaptor.domain(sample)]
    adaptor.projection = _principal_directions(aligned.split(widths, dim=1))
    return adaptor


def _move_centre(adaptor: Adaptor, features: Features, given: np.ndarray) -> None:
    """Towards the mean of the classes' means. Style keeps the centre at which its groups were found."""
    rows = np.flatnonzero(given >= 0)
    counts = np.bincount(given[rows])
    between = torch.tensor((1 / (len(counts) * counts[given[rows]])).astype(np.float32) @ features.rows(rows))
    centres, targets = adaptor.views(adaptor.centre[None]), adaptor.views(between[None])
    for name in adaptor.class_views:
        centres[name].lerp_(targets[name], min(1.0, constants.CENTRE_PULL / len(counts)))


def _posterior_mix(labelled: dict[str, Tensor], labels: Tensor, views: list[str]) -> Tensor:
    """Eq. 2: the mean of a grid of mixes, each weighed by how well it explains the labels."""
    parts = torch.tensor(list(combinations_with_replacement(range(len(views)), MIX_PARTS)))
    mixes = F.one_hot(parts, len(views)).float().mean(dim=1)
    is_output = torch.tensor([name not in (TEXTURE, MIDDLE, LAYOUT) for name in views]).float()
    log_prior = constants.OUTPUT_PRIOR * mixes @ is_output
    if len(views) == 1:
        return torch.ones(1)
    if not len(labels):
        return log_prior.softmax(dim=0) @ mixes
    kernels = torch.stack([labelled[name] @ labelled[name].T for name in views])
    return (log_prior + log_evidence(torch.einsum("mv,vij->mij", mixes, kernels), labels)).softmax(dim=0) @ mixes


def _choose_domains(
    adaptor: Adaptor, sample: dict[str, Tensor], labelled: dict[str, Tensor], labels: Tensor, styles: list[np.ndarray]
) -> None:
    """Keep the grouping under which the labels best agree with each other, which may be none."""
    pool, seen = adaptor.mixed(sample), adaptor.mixed(labelled)
    products = pool @ seen.T

    def support(centroids: Tensor, shifts: Tensor) -> float:
        ours, theirs = nearest_style(labelled[STYLE], centroids), nearest_style(sample[STYLE], centroids)
        aligned = seen - shifts[ours]
        lengths = aligned.norm(dim=1).clamp(min=1e-12)
        kernel = aligned @ aligned.T / lengths / lengths[:, None]
        to_pool = (products - (pool @ shifts.T)[:, ours] - (shifts @ aligned.T)[theirs]) / lengths
        return left_out_likelihood(kernel, labels) + constants.AGREEMENT_WEIGHT * agreement(kernel, to_pool, labels)

    head_start = constants.DOMAIN_PENALTY / len(labels.unique()) ** 2
    options = [(support(adaptor.styles, adaptor.shifts) + head_start, adaptor.styles, adaptor.shifts)]
    for centroids in map(torch.tensor, styles):
        members = F.one_hot(nearest_style(sample[STYLE], centroids), len(centroids)).float().T
        if members.sum(dim=1).min() >= SMALLEST_DOMAIN:
            shifts = F.normalize(members, p=1, dim=1) @ pool - pool.mean(dim=0)
            options.append((support(centroids, shifts), centroids, shifts))
    _, adaptor.styles, adaptor.shifts = max(options, key=lambda option: option[0])


def _principal_directions(views: tuple[Tensor, ...]) -> Tensor:
    """The strongest among those of each view. One decomposition of all the views together is ten times slower."""
    variances, directions = zip(*(torch.linalg.eigh((view.T @ view).double()) for view in views), strict=True)
    strongest = torch.cat(variances).argsort(descending=True, stable=True)[: constants.WIDTH]
    return torch.block_diag(*directions)[:, strongest].float().contiguous()
