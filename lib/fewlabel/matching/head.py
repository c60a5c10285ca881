"""What matching learned, as a classifier for new images."""

from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as F

from .. import constants
from ..networks.fitted import Fitted
from .graph import edge_weights
from .unknown import UnknownTest


class Head(Fitted):
    """A linear classifier, plus the votes of the nearest remembered images."""

    weight: Tensor
    bias: Tensor
    memory: Tensor
    votes: Tensor

    def __init__(self, unknown: UnknownTest, **tensors: Tensor) -> None:
        super().__init__(**tensors)
        self.unknown = unknown

    @classmethod
    def linear(cls, unknown: UnknownTest, weight: Tensor, bias: Tensor) -> Self:
        width, classes = weight.shape
        return cls(unknown, weight=weight, bias=bias, memory=torch.zeros(1, width), votes=torch.zeros(1, classes))

    def forward(self, embedding: Tensor) -> Tensor:
        with torch.autocast(embedding.device.type, enabled=False):
            similarities, nearest = (embedding @ self.memory.T).topk(min(constants.DEGREE, len(self.memory)))
            weights = F.normalize(edge_weights(similarities), p=1, dim=1)
            return embedding @ self.weight + (weights[..., None] * self.votes[nearest]).sum(dim=1) + self.bias

    @classmethod
    def load(cls, path: Path) -> Self:
        tensors = load_file(path)
        if "own_share" in tensors:
            tensors = _from_format_3(**tensors)
        test = {name.partition(".")[2]: tensors.pop(name) for name in list(tensors) if name.startswith("unknown.")}
        return cls(UnknownTest(**test), **tensors)


def _from_format_3(
    own_share: Tensor, weight: Tensor, prototypes: Tensor, least_likeness: Tensor, **others: Tensor
) -> dict[str, Tensor]:
    return others | {
        "weight": own_share * weight,
        "unknown.prototypes": prototypes,
        "unknown.least_likeness": least_likeness,
        "unknown.on_embedding": torch.tensor(True),
        "unknown.examples": torch.zeros(1, len(weight)),
        "unknown.rejected": torch.zeros(1),
    }
