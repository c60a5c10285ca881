"""What matching learned, as a classifier for new images."""

import torch
from torch import Tensor
from torch.nn import functional as F

from ..networks.fitted import Fitted
from .graph import DEGREE, edge_weights


def likeness(embedding: Tensor, prototypes: Tensor) -> Tensor:
    with torch.autocast(embedding.device.type, enabled=False):
        return torch.amax(embedding @ prototypes, dim=1)


def is_stranger(embedding: Tensor, prototypes: Tensor, least_likeness: Tensor) -> Tensor:
    return likeness(embedding, prototypes) < least_likeness


class Head(Fitted):
    """A linear classifier, plus the votes of the nearest remembered images."""

    weight: Tensor
    bias: Tensor
    own_share: Tensor
    """The weight of the linear classifier beside the votes."""
    memory: Tensor
    votes: Tensor
    prototypes: Tensor
    least_likeness: Tensor

    @classmethod
    def linear(cls, weight: Tensor, **strangers: Tensor) -> "Head":
        width, classes = weight.shape
        no_votes = {"own_share": torch.tensor(1.0), "memory": torch.zeros(1, width), "votes": torch.zeros(1, classes)}
        return cls(weight=weight, bias=torch.zeros(classes), **no_votes, **strangers)

    def forward(self, embedding: Tensor) -> Tensor:
        with torch.autocast(embedding.device.type, enabled=False):
            similarities, nearest = (embedding @ self.memory.T).topk(min(DEGREE, len(self.memory)))
            weights = F.normalize(edge_weights(similarities), p=1, dim=1)
            votes = (weights[..., None] * self.votes[nearest]).sum(dim=1)
            return self.own_share * embedding @ self.weight + votes + self.bias

    def unknown(self, embedding: Tensor) -> Tensor:
        return is_stranger(embedding, self.prototypes, self.least_likeness)
