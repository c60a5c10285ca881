"""Getting a step's inputs to the device without waiting for it."""

import numpy as np
import torch
from torch import Tensor

from ..networks.hardware import device
from ..storage.arrays import pieces
from .augment import DRAWS


def on_device(values: np.ndarray) -> Tensor:
    tensor = torch.from_numpy(np.ascontiguousarray(values))
    return tensor.pin_memory().to(device(), non_blocking=True) if device().type == "cuda" else tensor


def uniform_draws(random: np.random.Generator, images: int) -> np.ndarray:
    """The random numbers that decide each image's augmentation."""
    return random.random((images, DRAWS), np.float32)


class Bank:
    """Rows by number. They are kept on the GPU if they fit, and otherwise read as they are needed."""

    def __init__(self, values: np.ndarray) -> None:
        self.values, self.resident = values, None
        if device().type == "cuda" and values.nbytes < torch.cuda.mem_get_info(device())[0] / 4:
            self.resident = torch.empty(values.shape, dtype=torch.tensor(values[:0]).dtype, device=device())
            for rows in pieces(len(values), 4096):
                self.resident[rows] = torch.tensor(values[rows])

    def __getitem__(self, rows: np.ndarray) -> Tensor:
        return on_device(self.values[rows]) if self.resident is None else self.resident[on_device(rows)]


class Balanced:
    """Draws labelled rows, each class as often as any other."""

    def __init__(self, given: np.ndarray) -> None:
        labelled = np.flatnonzero(given >= 0)
        self.rows = labelled[np.argsort(given[labelled], kind="stable")]
        _, self.starts, self.counts = np.unique(given[self.rows], return_index=True, return_counts=True)

    def draw(self, random: np.random.Generator, count: int) -> np.ndarray:
        classes = random.integers(len(self.counts), size=count)
        return self.rows[self.starts[classes] + random.integers(self.counts[classes])]
