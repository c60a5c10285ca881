"""What matching learned, as a classifier for new images."""

import json
from copy import deepcopy
from dataclasses import asdict
from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as F

from .. import constants
from ..networks.classifier import Classifier, classifier_of_pixels
from ..networks.fitted import Fitted
from ..storage.arrays import pieces
from .graph import edge_weights
from .unknown import UnknownTest


class Head(Fitted):
    """A linear classifier, plus the votes of the nearest remembered images, plus what the classes' names say.

    If LiDAM's classifier D was trained on pixels, that `network` answers instead. The linear classifier then
    only imitates it, as the start of a DYMatch student.
    """

    weight: Tensor
    bias: Tensor
    memory: Tensor
    votes: Tensor
    names: Tensor
    names_bias: Tensor
    """They give the scores of the classes' names, from the second model's view."""
    naming: Tensor
    """The weight of those scores."""
    network: Classifier | None

    def __init__(self, unknown: UnknownTest, **tensors: Tensor) -> None:
        super().__init__(**tensors)
        self.unknown, self.network = unknown, None

    @classmethod
    def linear(cls, unknown: UnknownTest, weight: Tensor, bias: Tensor, **names: Tensor) -> Self:
        width, classes = weight.shape
        return cls(
            unknown, weight=weight, bias=bias, memory=torch.zeros(1, width), votes=torch.zeros(1, classes), **names
        )

    def forward(self, embedding: Tensor, features: Tensor, pixels: Tensor | None = None) -> Tensor:
        """The `features` end with the second model's view, if there is one."""
        if self.network:
            assert pixels is not None
            return self.network(self.network.prepare(pixels))[1]
        with torch.autocast(embedding.device.type, enabled=False):
            similarities, nearest = (embedding @ self.memory.T).topk(min(constants.DEGREE, len(self.memory)))
            weights = F.normalize(edge_weights(similarities), p=1, dim=1)
            votes = (weights[..., None] * self.votes[nearest]).sum(dim=1)
            return embedding @ self.weight + votes + self.naming * self.name_scores(features) + self.bias

    def name_scores(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            return features[:, -len(self.names) :] @ self.names + self.names_bias

    def logits(self, embedding: Tensor, features: Tensor, pixels: np.ndarray | None) -> Tensor:
        """For any number of images."""
        if self.network:
            assert pixels is not None
            return self.network.logits(pixels, np.arange(len(pixels)), "labels")
        parts = (self(embedding[rows], features[rows]) for rows in pieces(len(embedding), 1024))
        return torch.cat([torch.empty(0, len(self.bias)), *parts])

    def for_inference(self) -> Self:
        return deepcopy(self, {id(self.network): self.network.for_inference()} if self.network else {})

    def metadata(self) -> dict[str, str] | None:
        encoder = self.network and self.network.encoder
        return {"encoder": json.dumps(asdict(encoder.spec))} if encoder else None

    @classmethod
    def load(cls, path: Path) -> Self:
        tensors = load_file(path)
        if "own_share" in tensors:
            tensors = _from_format_3(**tensors)
        test, weights = _take(tensors, "unknown."), _take(tensors, "network.")
        head = cls(UnknownTest(**test), **tensors)
        with safe_open(path, "pt") as file:
            spec = (file.metadata() or {}).get("encoder")
        if spec or weights:
            head.network = classifier_of_pixels(
                json.loads(spec or "{}"), weights["head.weight"].shape[1], len(head.bias)
            )
            head.network.load_state_dict(weights)
        return head.eval()


def _take(tensors: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): tensors.pop(name) for name in list(tensors) if name.startswith(prefix)}


def _from_format_3(
    own_share: Tensor, weight: Tensor, prototypes: Tensor, least_likeness: Tensor, **others: Tensor
) -> dict[str, Tensor]:
    return others | {
        "weight": own_share * weight,
        "names": torch.zeros(1, weight.shape[1]),
        "names_bias": torch.zeros(weight.shape[1]),
        "naming": torch.tensor(0.0),
        "unknown.known_by_name": torch.tensor(torch.inf),
        "unknown.prototypes": prototypes,
        "unknown.least_likeness": least_likeness,
        "unknown.on_embedding": torch.tensor(True),
        "unknown.examples": torch.zeros(1, len(weight)),
        "unknown.rejected": torch.zeros(1),
    }
