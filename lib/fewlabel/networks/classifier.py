"""The network under every trainer: a body that gives features, and a linear head."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from ..errors import UserError
from .hardware import device
from .inference import run_rows
from .names import BACKBONE, FEATURES, STAGE_WIDTHS

if TYPE_CHECKING:
    from .encoder import Encoder

UNIT_SCALE = 16.0
"""Unit-length features are scaled by this, which gives their entries about the size that layers expect."""


class Classifier(nn.Module):
    """With no encoder, the inputs are embeddings and not pixels."""

    def __init__(
        self, encoder: "Encoder | None", neck: nn.Module, width: int, classes: int, scale: float = 1.0
    ) -> None:
        super().__init__()
        self.encoder, self.neck, self.scale = encoder, neck, scale
        self.head = nn.Linear(width, classes)

    @property
    def pretrained(self) -> bool:
        return self.encoder is not None and self.encoder.spec.architecture not in STAGE_WIDTHS

    @property
    def int8(self) -> bool:
        """Whether its inference may use integers."""
        return self.encoder is not None and self.encoder.spec.int8

    def prepare(self, inputs: Tensor) -> Tensor:
        return self.encoder.resize(inputs) if self.encoder else inputs

    def forward(self, prepared: Tensor) -> tuple[Tensor, Tensor]:
        features = self.scale * self.neck(self.encoder(prepared) if self.encoder else prepared).float()
        with torch.autocast(features.device.type, enabled=False):
            return features, self.head(features)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        # Statistics learned from millions of images beat those of a small batch.
        if self.encoder and self.pretrained:
            self.encoder.eval()
        return self

    @torch.no_grad()
    def as_linear(self) -> tuple[Tensor, Tensor]:
        """The weight and bias that one without an encoder comes to, since its neck is linear and has no bias."""
        assert not self.encoder and isinstance(self.neck, nn.Linear) and self.neck.bias is None
        return self.scale * (self.head.weight @ self.neck.weight).T.cpu(), self.head.bias.detach().cpu()

    def for_inference(self) -> "Classifier":
        """A copy on the device. A pretrained body gets the fastest arithmetic there."""
        fast = {id(self.encoder): self.encoder.for_inference()} if self.encoder and self.pretrained else {}
        return deepcopy(self, fast).to(device()).eval()

    def logits(self, inputs: np.ndarray, rows: np.ndarray, what: str) -> Tensor:
        return self.scorer(inputs, what)(rows)

    def scorer(self, inputs: np.ndarray, what: str) -> Callable[[ArrayLike], Tensor]:
        """A function from rows to their logits, with the weights as they are now."""
        network = self.for_inference()

        def logits(rows: ArrayLike) -> Tensor:
            batches = run_rows(lambda batch: network(network.prepare(batch))[1], inputs, np.asarray(rows), what)
            return torch.from_numpy(np.concatenate([np.empty((0, self.head.out_features), np.float32), *batches]))

        return logits


@dataclass(frozen=True)
class Inputs:
    """All that a network may be trained on."""

    embedding: np.ndarray
    pixels: np.ndarray | None = None
    backbone: "Encoder | Callable[[], Encoder] | None" = None
    """Or a function that loads it, which is called only if a network needs it."""
    locate: Callable[[str], Path] = Path
    """Finds the folder of a `local-dir:` network."""

    def of(self, network: str) -> np.ndarray:
        return self.embedding if network == FEATURES or self.pixels is None else self.pixels

    def encoder(self, network: str, size: int | None = None) -> "Encoder":
        from .encoder import Encoder, EncoderSpec  # timm takes seconds to import, and features don't need it.
        from .pretrained import pretrained_encoder

        if self.pixels is None:
            raise UserError(f"The network {network!r} needs images. A pool of features can train only `features`.")
        side = self.pixels.shape[1]
        if network == BACKBONE:
            assert self.backbone is not None
            return (self.backbone if isinstance(self.backbone, Encoder) else self.backbone()).resized(size)
        if network in STAGE_WIDTHS:
            return Encoder(EncoderSpec(network, side, size or 32))
        return pretrained_encoder(network, side, size, locate=self.locate)

    def classifier(
        self, network: str, classes: int, size: int | None = None, bottleneck: int | None = None
    ) -> Classifier:
        """A new head on the named network."""
        encoder = None if network == FEATURES else self.encoder(network, size)
        width = sum(encoder.widths().values()) if encoder else self.embedding.shape[1]
        if bottleneck:
            neck: nn.Module = nn.Linear(width, bottleneck)
        else:
            neck = nn.Identity() if encoder else identity_layer(width)
        return Classifier(encoder, neck, bottleneck or width, classes, 1.0 if encoder else UNIT_SCALE)


def classifier_of_pixels(spec: dict[str, Any], width: int, classes: int) -> Classifier:
    """To load weights into, from the fields of its `EncoderSpec`."""
    from .encoder import Encoder, EncoderSpec

    return Classifier(Encoder(EncoderSpec(**spec)), nn.Identity(), width, classes)


def identity_layer(width: int) -> nn.Linear:
    layer = nn.Linear(width, width, bias=False)
    nn.init.eye_(layer.weight)
    return layer
