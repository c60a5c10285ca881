"""Features as several views of each image, side by side in one array."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ..storage.arrays import mapped, pieces
from ..storage.files import read_json

OBJECT, TEXTURE, MIDDLE, LAYOUT, STYLE = "object", "texture", "middle", "layout", "style"
"""The backbone's output; an inner layer's mean, central mean and coarse grid; the spread of the first layer."""


@dataclass(frozen=True)
class Features:
    values: np.ndarray
    widths: dict[str, int]
    regression: np.ndarray | None = None
    """Infers a second model's views, which come last, from the backbone's columns and a constant 1."""

    @classmethod
    def load(cls, folder: Path) -> "Features":
        return cls(mapped(folder / "features.npy"), read_json(folder / "views.json"))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def class_views(self) -> list[str]:
        """The views that may tell classes apart. Style only tells domains apart."""
        return [name for name in self.widths if name != STYLE]

    @cached_property
    def mean(self) -> np.ndarray:
        return np.array(self.values.mean(axis=0, dtype=np.float64), np.float32)

    def view(self, name: str) -> np.ndarray:
        end = np.cumsum(list(self.widths.values()))[list(self.widths).index(name)]
        return self.values[:, end - self.widths[name] : end]

    def directions(self, name: str) -> np.ndarray:
        """A view, centred and of unit length."""
        view = self.view(name)
        centre = view.mean(axis=0, dtype=np.float64).astype(np.float32)
        result = np.empty(view.shape, np.float32)
        for rows in pieces(len(view), 16384):
            result[rows] = unit(view[rows] - centre)
        return result


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
