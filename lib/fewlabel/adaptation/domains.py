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
from .adaptor import Adaptor, nearest_style
from .evidence import log_evidence, witnesses

SAMPLE = 20_000
WIDTH = 512
WHITENING = 0.15
SMALLEST_DOMAIN = 20
EVIDENCE_WEIGHT = 4.0
"""The classes' evidence is correlated, so it counts as that of a few."""
ALIGNMENT_COST = 0.2
"""The evidence that aligning must gain over leaving the features alone."""
MIX_WITHOUT_EVIDENCE = (0.8, 0.1, 0.1)


def fit_adaptor(features: Features, subset: np.ndarray, given: np.ndarray, styles: Styles | None) -> Adaptor:
    """With no `styles`, nothing is aligned."""
    views = len(features.class_views)
    adaptor = Adaptor(
        widths=torch.tensor(list(features.widths.values())),
        centre=torch.tensor(features.values.mean(axis=0, dtype=np.float64)).float(),
        mix=torch.tensor(MIX_WITHOUT_EVIDENCE if views > 1 else [1.0]),
    )
    sample = torch.tensor(features.values[np.union1d(subset[evenly(len(subset), SAMPLE)], witnesses(given))])
    units = adaptor.units(sample)
    candidates = [units[-1].new_zeros(1, units[-1].shape[1])]
    candidates += [torch.tensor(centroids) for centroids in styles.candidates()] if styles else []
    means = [_domain_means(units, centroids) for centroids in candidates]

    chosen, rows = 0, witnesses(given)
    if views > 1 and len(np.unique(given[rows])) > 1:
        seen, labels = adaptor.units(torch.tensor(features.values[rows])), torch.tensor(given[rows])
        mixes = torch.tensor([mix for mix in product(range(5), repeat=views) if sum(mix) == 4]) / 4
        evidence = torch.full((len(candidates), len(mixes)), -torch.inf)
        for index, (centroids, shifts) in enumerate(zip(candidates, means, strict=True)):
            if shifts:
                domain = nearest_style(seen[-1], centroids)
                aligned = [seen[view] - shifts[view][domain] for view in range(views)]
                kernels = torch.stack([view @ view.T for view in aligned], dim=2)
                evidence[index] = torch.tensor([log_evidence(kernels @ mix, labels) for mix in mixes])
        evidence[1:] -= ALIGNMENT_COST
        chosen = int(evidence.amax(dim=1).argmax())
        adaptor.mix = (EVIDENCE_WEIGHT * evidence[chosen]).softmax(dim=0) @ mixes

    adaptor.register_buffer("styles", candidates[chosen])
    shifts = [means[chosen][view] * adaptor.mix[view].sqrt() for view in range(views)]
    adaptor.register_buffer("shifts", torch.cat(shifts, dim=1))
    adaptor.register_buffer("projection", _whitening(adaptor.aligned(sample)))
    return adaptor


def _domain_means(units: list[Tensor], centroids: Tensor) -> list[Tensor]:
    """Each view's mean in each domain; nothing if a domain is too small to have a reliable one."""
    members = F.one_hot(nearest_style(units[-1], centroids), len(centroids)).float().T
    sizes = members.sum(dim=1, keepdim=True)
    if len(centroids) > 1 and sizes.min() < SMALLEST_DOMAIN:
        return []
    return [members @ view / sizes for view in units]


def _whitening(features: Tensor) -> Tensor:
    """Principal directions, with the strongest toned down a little so that they do not drown the rest."""
    variances, directions = torch.linalg.eigh((features.T @ features / len(features)).double())
    keep = min(WIDTH, len(variances))
    floor = 0.01 * variances.mean() + 1e-12
    return (directions * (variances.clamp(min=0) + floor) ** -WHITENING).flip(1)[:, :keep].float().contiguous()
