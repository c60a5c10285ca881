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
    return {"prototypes": _prototypes(embedding, graph, labels), "least_likeness": bar}


def _prototypes(embedding: Tensor, graph: Graph, labels: Labels) -> Tensor:
    """Each class's mean, weighted by its labels' flow, which hardly reaches a stranger."""
    means = embedding.T @ F.normalize(labels.flow(graph), p=1, dim=0)
    return means / means.square().sum(dim=0).clamp(min=1e-12)
