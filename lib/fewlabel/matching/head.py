"""What matching learned, as a classifier for new images."""

import torch
from torch import Tensor
from torch.nn import functional as F

from ..networks.fitted import Fitted
from .graph import DEGREE, edge_weights


class Head(Fitted):
    """A linear classifier, plus the votes of the nearest remembered images."""

    weight: Tensor
    bias: Tensor
    memory: Tensor
    votes: Tensor
    """For each remembered image: what it adds to each class's logit, and last its strangeness."""
    own_share: Tensor
    """The weight of the linear classifier beside the votes."""

    @classmethod
    def linear(cls, weight: Tensor) -> "Head":
        width, classes = weight.shape
        nothing = {"memory": torch.zeros(1, width), "votes": torch.zeros(1, classes + 1)}
        return cls(weight=weight, bias=torch.zeros(classes), own_share=torch.tensor(1.0), **nothing)

    def forward(self, embedding: Tensor) -> tuple[Tensor, Tensor]:
        """Logits and strangeness."""
        with torch.autocast(embedding.device.type, enabled=False):
            similarities, nearest = (embedding @ self.memory.T).topk(min(DEGREE, len(self.memory)))
            weights = F.normalize(edge_weights(similarities), p=1, dim=1)
            votes = (weights[..., None] * self.votes[nearest]).sum(dim=1)
            return self.own_share * embedding @ self.weight + votes[:, :-1] + self.bias, votes[:, -1]

    def sharpen(self, factor: float) -> None:
        for logits in (self.weight, self.bias, self.votes[:, :-1]):
            logits *= factor
