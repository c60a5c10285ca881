"""Features as several views of each image, side by side in one array."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..storage.arrays import mapped, pieces
from ..storage.files import read_json
from .partial import PartialView

OBJECT, TEXTURE, MIDDLE, LAYOUT, STYLE = "object", "texture", "middle", "layout", "style"
"""The backbone's output; an inner layer's mean, central mean and coarse grid; the spread of the first layer."""
LOOK = "look"
"""The second model's output."""


@dataclass(frozen=True)
class Features:
    values: np.ndarray
    """The backbone's views."""
    widths: dict[str, int]
    partial: dict[str, PartialView] = field(default_factory=dict)
    """Other models' views, which come last. They are completed as they are read."""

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
        mean = np.array(self.values.mean(axis=0, dtype=np.float64), np.float32)
        # A regression's errors on the rows that it was fitted to add up to zero.
        return mean if self.regression is None else np.r_[mean, mean @ self.regression[:-1] + self.regression[-1]]

    @cached_property
    def regression(self) -> np.ndarray | None:
        """Infers the partial views from the backbone's columns and a constant 1."""
        return np.hstack([view.regression for view in self.partial.values()]) if self.partial else None

    def adding(self, name: str, view: PartialView) -> "Features":
        return replace(self, widths=self.widths | {name: view.values.shape[1]}, partial=self.partial | {name: view})

    def rows(self, rows: np.ndarray) -> np.ndarray:
        """All their views."""
        values = self.values[rows]
        others = [view.completed(rows, values) for view in self.partial.values()]
        return np.hstack([values, *others]) if others else values

    def view(self, name: str) -> np.ndarray:
        if name in self.partial:
            return self.partial[name].completed(np.arange(len(self)), self.values)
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
