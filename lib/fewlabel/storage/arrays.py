"""Named arrays in a safetensors file, and big arrays in pieces."""

from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors.numpy import load_file, save_file


class Arrays:
    """Gives a dataclass of arrays a file."""

    def save(self, path: Path) -> None:
        this: Any = self
        save_file({field.name: np.array(getattr(self, field.name), order="C") for field in fields(this)}, path)

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**load_file(path))


def mapped(path: Path) -> np.ndarray:
    return np.load(path, mmap_mode="r")


def pieces(count: int, size: int) -> Iterator[slice]:
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def evenly(count: int, most: int) -> np.ndarray:
    """At most `most` row numbers, spread over `count` rows."""
    return np.linspace(0, count - 1, min(count, most)).astype(np.int64)
