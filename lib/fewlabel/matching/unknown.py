"""Images of no known class: Eq. 9 of docs/method.md."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from .. import constants
from ..inputs.answers import NO_CLASS
from ..networks.fitted import Fitted
from ..storage.arrays import evenly, pieces
from .graph import Graph
from .labelled import Labelled

MOST_EXAMPLES = 1000


class UnknownTest(Fitted):
    """An image is unknown if it is unlike every class, or nearest to an image that the user said is of none.

    Likeness is in the backbone's own output. The embedding magnifies what tells the pool's images apart, and so
    hides what they all share and a stranger lacks.
    """

    prototypes: Tensor
    """Each class's mean, scaled so that its typical member has a likeness of 1."""
    least_likeness: Tensor
    known_by_name: Tensor
    """The score for a class's name at which an image is known, however unlike the class's other images."""
    examples: Tensor
    rejected: Tensor
    """Whether each of the examples is of no class."""
    on_embedding: Tensor
    """Whether likeness is in the embedding, as it is in models of format 3."""

    def __init__(self, **tensors: Tensor) -> None:
        super().__init__(**tensors)
        self._on_embedding = bool(self.on_embedding)

    def forward(self, objects: Tensor, embedding: Tensor, names: Tensor) -> Tensor:
        with torch.autocast(embedding.device.type, enabled=False):
            vectors = embedding if self._on_embedding else F.normalize(objects, dim=1)
            unlike = (vectors @ self.prototypes).amax(dim=1) < self.least_likeness
            unlike = unlike & (names.amax(dim=1) < self.known_by_name)
            return unlike | (self.rejected[(embedding @ self.examples.T).argmax(dim=1)] > 0)

    def flags(self, objects: np.ndarray, embedding: Tensor, names: Tensor) -> np.ndarray:
        parts = pieces(len(objects), 2048)
        found = [self(torch.tensor(objects[rows]), embedding[rows], names[rows]).numpy() for rows in parts]
        return np.concatenate([np.empty(0, bool), *found])


def fit_unknown_test(
    objects: np.ndarray, embedding: Tensor, graph: Graph, labelled: Labelled, names: Tensor, naming: float
) -> UnknownTest:
    """`names` holds the scores of the classes' names, and `naming` is their weight."""
    vectors = torch.tensor(objects)
    vectors = F.normalize(vectors, dim=1, out=vectors)
    seeds = torch.zeros(len(vectors), len(labelled.counts)).index_copy_(0, labelled.rows, labelled.targets)
    likeness, nearest = (vectors @ _prototypes(vectors, graph.smooth(seeds))).max(dim=1)
    # A class is wider than its labels' surroundings. It is widened only once, or it would creep towards strangers.
    accepted = likeness > constants.MEMBER_LIKENESS * likeness[labelled.rows].median().minimum(likeness.median())
    members = seeds.zero_().scatter_(1, nearest[:, None], accepted[:, None].float())
    prototypes = _prototypes(vectors, members.index_copy_(0, labelled.rows, labelled.targets))
    likeness = (vectors @ prototypes).amax(dim=1)
    median, upper = np.quantile(likeness, [0.5, 0.75])
    bar = min(
        1 - constants.LIKENESS_SPREADS * (upper - median),
        constants.LIKENESS_GUARD * np.quantile(likeness[labelled.rows], 0.05),
    )
    # A class may have a look that none of its labels has, such as a face among drawings of people.
    named = np.quantile(names.amax(dim=1)[likeness >= bar], constants.KNOWN_BY_NAME) if naming >= 1 else np.inf
    return UnknownTest(
        known_by_name=torch.tensor(float(named)),
        prototypes=prototypes,
        least_likeness=torch.tensor(float(bar)),
        on_embedding=torch.tensor(False),
        **_examples(embedding, graph, labelled.given),
    )


def _prototypes(vectors: Tensor, weights: Tensor) -> Tensor:
    means = vectors.T @ F.normalize(weights, p=1, dim=0)
    return means / means.square().sum(dim=0).clamp(min=1e-12)


def _examples(embedding: Tensor, graph: Graph, given: np.ndarray) -> dict[str, Tensor]:
    """The images that a person has judged, each averaged with its neighbours. One will do if none was rejected."""
    rejected, accepted = np.flatnonzero(given == NO_CLASS), np.flatnonzero(given >= 0)
    most = MOST_EXAMPLES if len(rejected) else 1
    rows = np.concatenate([part[evenly(len(part), most)] for part in (accepted, rejected)])
    examples = F.normalize(embedding[rows] + embedding[graph.neighbours[rows]].mean(dim=1), dim=1)
    return {"examples": examples, "rejected": torch.tensor(given[rows] == NO_CLASS).float()}
