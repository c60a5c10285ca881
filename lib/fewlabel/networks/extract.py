"""Features for every image. Each is computed once, whichever run or process gets to it first."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict, replace
from itertools import repeat
from pathlib import Path

import numpy as np
import timm
import torch

from ..errors import UserError
from ..features.views import Features
from ..storage.cache import Cache
from ..storage.files import value_digest, write_json
from ..storage.pixels import digests
from . import ranks
from .encoder import Encoder
from .inference import run_rows

VERSION = 1
"""Raise it with any change to the values of features. A test pins them."""

COMMIT_EVERY = 64


def extract(
    encoder: Encoder, pixels: np.ndarray, cache: Path | None = None, folder: Path | None = None, what: str = "extract"
) -> Features:
    """The features of uint8 pixels, N x side x side x 3. The `cache` folder keeps each image's for later calls.

    With a `folder` they are written there, as `Features.load` reads them, and stay memory-mapped.
    """
    with closing(Extractor(encoder, cache, what)) as extractor:
        return extractor.features(pixels, folder)


class Extractor:
    """An encoder made ready for inference, with its cache."""

    def __init__(self, encoder: Encoder, cache: Path | None, what: str = "extract") -> None:
        self.encoder, self.what = encoder.for_inference(), what
        self.widths = self.encoder.widths()
        self.cache = Cache(cache / cache_name(encoder, self.encoder.hardware)) if cache else None
        self.embedded = 0
        """How many images this process has not found in the cache."""

    def features(self, pixels: np.ndarray, folder: Path | None = None) -> Features:
        shape = (len(pixels), sum(self.widths.values()))
        values = _blank_file(folder / "features.npy", shape) if folder else np.empty(shape, np.float32)
        for row, vector in self._vectors(pixels, range(len(pixels))):
            values[row] = vector
        if folder is None:
            return Features(values, self.widths)
        write_json(folder / "views.json", self.widths)
        return Features.load(folder)

    def share(self, pixels: np.ndarray) -> None:
        """Under torchrun, put this rank's share of the images in the cache."""
        for _ in self._vectors(pixels, range(ranks.rank(), len(pixels), ranks.count())):
            pass

    def close(self) -> None:
        if self.cache:
            self.cache.close()

    def _vectors(self, pixels: np.ndarray, rows: range) -> Iterator[tuple[int, np.ndarray]]:
        """Each row with its features: first those in the cache, and then the rest, which are added to it."""
        if self.cache is None:
            yield from zip(rows, self._embed(pixels, list(rows)), strict=True)
            return
        missing, length = {}, 4 * sum(self.widths.values())
        for row, key in zip(rows, digests(pixels)[rows.start :: rows.step], strict=True):
            stored = self.cache.get(key) or b""
            if len(stored) == length and np.isfinite(vector := np.frombuffer(stored, np.float32)).all():
                yield row, vector
            else:
                missing[row] = key
        pending = []
        for row, vector in zip(missing, self._embed(pixels, list(missing)), strict=True):
            yield row, vector
            pending.append((missing[row], vector.tobytes()))
            if len(pending) == COMMIT_EVERY:
                self.cache.update(pending)
                pending.clear()
        self.cache.update(pending)

    def _embed(self, pixels: np.ndarray, rows: list[int]) -> Iterator[np.ndarray]:
        encoder = self.encoder
        for batch in run_rows(lambda batch: encoder(encoder.resize(batch)), pixels, np.array(rows), self.what):
            if not np.isfinite(batch).all():
                raise UserError(f"{encoder.spec.architecture} gave features that are not finite. Check its weights.")
            self.embedded += len(batch)
            yield from batch


def cache_name(encoder: Encoder, hardware: str) -> str:
    """Named for all that decides an image's features besides its pixels."""
    settings = asdict(replace(encoder.spec, scale=None))  # The scale is already in the pixels.
    causes = [VERSION, settings, encoder.origin, hardware, torch.__version__, timm.__version__]
    return f"features-{value_digest(causes)[:20]}.sqlite"


def _blank_file(path: Path, shape: tuple[int, int]) -> np.ndarray:
    """Written out in full, since a disk that fills under a memory map kills the process."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # Earlier features may still be mapped.
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": shape})
        file.writelines(repeat(bytes(4 * shape[1]), shape[0]))
    return np.load(path, mmap_mode="r+")
