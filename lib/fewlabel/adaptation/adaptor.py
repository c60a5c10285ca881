"""From an image's views to the one embedding that matching uses: Eq. 1 of docs/method.md."""

import json
from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as F

from ..features.views import LAYOUT, MIDDLE, OBJECT, STYLE, TEXTURE, Features
from ..networks.fitted import Fitted
from ..storage.arrays import pieces

_FORMAT_3_VIEWS = (OBJECT, TEXTURE, MIDDLE, LAYOUT, STYLE)


class Adaptor(Fitted):
    widths: Tensor
    mean: Tensor
    """Of the pool's features."""
    centre: Tensor
    mix: Tensor
    """The weight of each view but style."""
    styles: Tensor
    """The style at the centre of each domain."""
    shifts: Tensor
    """What is taken from the mixed views of each domain."""
    projection: Tensor
    regression: Tensor | None
    """As in `Features`."""

    def __init__(self, views: list[str], regression: Tensor | None = None, **tensors: Tensor) -> None:
        super().__init__(**tensors)
        self.register_buffer("regression", regression)
        self._widths = dict(zip(views, self.widths.tolist(), strict=True))
        self.class_views = [name for name in views if name != STYLE]

    @property
    def input_width(self) -> int:
        """Of the backbone's features."""
        return len(self.centre) if self.regression is None else len(self.regression) - 1

    @property
    def view_weights(self) -> dict[str, float]:
        return dict(zip(self.class_views, self.mix.tolist(), strict=True))

    def completed(self, features: Tensor) -> Tensor:
        """With a second model's views inferred, where they are missing."""
        if self.regression is None or features.shape[1] == len(self.centre):
            return features
        with torch.autocast(features.device.type, enabled=False):
            return torch.cat([features, features @ self.regression[:-1] + self.regression[-1]], dim=1)

    def views(self, features: Tensor) -> dict[str, Tensor]:
        return dict(zip(self._widths, self.completed(features).split(list(self._widths.values()), dim=1), strict=True))

    def units(self, features: Tensor) -> dict[str, Tensor]:
        """Each view, centred and of unit length."""
        centred = self.views(self.completed(features) - self.centre)
        return {name: F.normalize(view, dim=1) for name, view in centred.items()}

    def mixed(self, units: dict[str, Tensor]) -> Tensor:
        return torch.cat([units[name] * self.mix[view].sqrt() for view, name in enumerate(self.class_views)], dim=1)

    def domain(self, units: dict[str, Tensor]) -> Tensor:
        if len(self.styles) == 1:
            return torch.zeros_like(units[OBJECT][:, 0], dtype=torch.int64)
        return nearest_style(units[STYLE], self.styles)

    def forward(self, features: Tensor) -> Tensor:
        return self._embedded(features)[0]

    def embed(self, features: Features) -> tuple[np.ndarray, np.ndarray]:
        """The embedding and the domain of every row."""
        embedding = np.empty((len(features), self.projection.shape[1]), np.float32)
        domain = np.empty(len(features), np.int64)
        for rows in pieces(len(features), 512):  # They stay in a CPU's cache.
            values = torch.from_numpy(features.rows(np.arange(rows.start, rows.stop)))
            embedding[rows], domain[rows] = (part.numpy() for part in self._embedded(values))
        return embedding, domain

    def _embedded(self, features: Tensor) -> tuple[Tensor, Tensor]:
        with torch.autocast(features.device.type, enabled=False):
            units = self.units(features)
            domain = self.domain(units)
            projected = self.mixed(units) @ self.projection - (self.shifts @ self.projection)[domain]
            return F.normalize(projected, dim=1), domain

    def metadata(self) -> dict[str, str]:
        return {"views": json.dumps(list(self._widths))}

    @classmethod
    def load(cls, path: Path) -> Self:
        tensors = load_file(path)
        with safe_open(path, "pt") as file:
            named = (file.metadata() or {}).get("views")
        return cls(json.loads(named) if named else list(_FORMAT_3_VIEWS[: len(tensors["widths"])]), **tensors)


def nearest_style(style: Tensor, centroids: Tensor) -> Tensor:
    return (2 * style @ centroids.T - centroids.square().sum(dim=1)).argmax(dim=1)
