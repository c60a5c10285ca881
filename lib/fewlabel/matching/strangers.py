"""Images of no known class: those far less like any class than its own members are."""

import torch
from torch import Tensor
from torch.nn import functional as F

from .graph import Graph
from .head import likeness
from .labels import Labels

LEAST_LIKENESS = 0.3
"""A class's typical member scores 1."""
FALSE_ALARMS = 0.05


def fit_strangers(embedding: Tensor, graph: Graph, labels: Labels) -> dict[str, Tensor]:
    """The class prototypes, and the likeness below which an image is unknown.

    The bar comes down where even labelled images fall below it once their label is hidden. With too
    few of those to tell, no image is unknown.
    """
    hidden = [
        likeness(embedding[labels.rows[half.given[labels.rows] < 0]], _prototypes(embedding, graph, half))
        for half in labels.halves(0)
    ]
    scores = torch.cat(hidden)
    enough = len(scores) >= 1 / FALSE_ALARMS
    bar = scores.quantile(FALSE_ALARMS).clamp(max=LEAST_LIKENESS) if enough else torch.tensor(-torch.inf)
    prototypes = _widened(_prototypes(embedding, graph, labels), embedding, labels, bar)
    return {"prototypes": prototypes, "least_likeness": bar}


def _prototypes(embedding: Tensor, graph: Graph, labels: Labels) -> Tensor:
    """Each class's mean, weighted by its labels' flow, which hardly reaches a stranger."""
    return _scaled_means(embedding, labels.flow(graph))


def _widened(prototypes: Tensor, embedding: Tensor, labels: Labels, bar: Tensor) -> Tensor:
    """The means of the images that they accept: in a large class, the flow stays near its labels.

    Once only. Repeated, a prototype creeps towards any strangers.
    """
    scores, nearest = (embedding @ prototypes).max(dim=1)
    members = torch.zeros(len(embedding), prototypes.shape[1])
    members.scatter_(1, nearest[:, None], (scores >= bar).float()[:, None])
    return _scaled_means(embedding, members.index_copy_(0, labels.rows, labels.targets))


def _scaled_means(embedding: Tensor, weights: Tensor) -> Tensor:
    means = embedding.T @ F.normalize(weights, p=1, dim=0)
    return means / means.square().sum(dim=0).clamp(min=1e-12)
