"""From an image's views to the one embedding that matching uses."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ..networks.fitted import Fitted
from ..storage.arrays import pieces


class Adaptor(Fitted):
    widths: Tensor
    mean: Tensor
    """Of the pool's features."""
    centre: Tensor
    mix: Tensor
    """The weight of each class view. They come first, and style last."""
    styles: Tensor
    """The style at the centre of each domain."""
    shifts: Tensor
    """What is taken from the features of each domain."""
    projection: Tensor

    def __init__(self, **tensors: Tensor) -> None:
        super().__init__(**tensors)
        self._widths = self.widths.tolist()

    def units(self, features: Tensor) -> list[Tensor]:
        return [F.normalize(view, dim=1) for view in (features - self.centre).split(self._widths, dim=1)]

    def domain(self, features: Tensor) -> Tensor:
        if len(self.styles) == 1:
            return torch.zeros_like(features[:, 0], dtype=torch.int64)
        return (2 * self.units(features)[-1] @ self.styles.T - self.styles.square().sum(dim=1)).argmax(dim=1)

    def aligned(self, features: Tensor) -> Tensor:
        units = self.units(features)
        mixed = torch.cat([units[view] * self.mix[view].sqrt() for view in range(len(self.mix))], dim=1)
        return F.normalize(mixed - self.shifts[self.domain(features)], dim=1)

    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            return F.normalize(self.aligned(features) @ self.projection, dim=1)

    def embed(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The embedding and the domain of every row."""
        embedding = np.empty((len(features), self.projection.shape[1]), np.float32)
        domain = np.empty(len(features), np.int64)
        for rows in pieces(len(features), 8192):
            piece = torch.tensor(features[rows])
            embedding[rows], domain[rows] = self(piece).numpy(), self.domain(piece).numpy()
        return embedding, domain
