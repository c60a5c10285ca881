"""Images on disk without loss, in pieces that stay the same when other images are added."""

import hashlib
import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import imagecodecs
import numpy as np

from ..errors import UserError
from .arrays import Arrays, mapped, pieces
from .files import remove

DIGEST_BYTES = 16
LARGEST_RAW_SIDE = 64
"""Smaller images take little room, and are read far faster as they are."""
PIECE_BYTES, MOST_PIECES = 1 << 20, 4096
"""The pixels in an average piece, unless that would make more files than DVC can check quickly."""


@dataclass(frozen=True)
class _Index(Arrays):
    side: np.ndarray
    digests: np.ndarray
    places: np.ndarray
    """Each image's piece, and its start and length there."""


def digest(image: np.ndarray) -> bytes:
    return hashlib.sha256(image.tobytes()).digest()[:DIGEST_BYTES]


def encode(image: np.ndarray) -> bytes:
    """The digest of the pixels, and then the image as it is stored."""
    if len(image) <= LARGEST_RAW_SIDE:
        return digest(image) + image.tobytes()
    return digest(image) + bytes(imagecodecs.webp_encode(np.ascontiguousarray(image), 0, lossless=True, method=0))


class PixelWriter:
    """Writes <split>.safetensors and the folder <split>, with a row for each distinct image of `count` or fewer."""

    def __init__(self, folder: Path, split: str, side: int, count: int) -> None:
        self._folder, self._side = folder / split, side
        remove(self._folder)
        self._folder.mkdir()
        # It grows in large steps, since each step changes most pieces.
        self._per_piece = max(1, PIECE_BYTES // (3 * side * side))
        self._per_piece *= 4 ** math.ceil(math.log(max(1, count / (self._per_piece * MOST_PIECES)), 4))
        self._rows: dict[bytes, int] = {}
        self._places: list[tuple[int, int, int]] = []
        self._piece, self._content = 0, bytearray()

    def add(self, encoded: bytes) -> tuple[int, str]:
        """The image's row, and the digest of its pixels."""
        key, stored = encoded[:DIGEST_BYTES], encoded[DIGEST_BYTES:]
        if key not in self._rows:
            self._rows[key] = len(self._rows)
            self._places.append((self._piece, len(self._content), len(stored)))
            self._content += stored
            if int.from_bytes(key) % self._per_piece == 0:  # Content decides where a piece ends, and not position.
                self._end_piece()
        return self._rows[key], key.hex()

    def finish(self) -> None:
        if self._content:
            self._end_piece()
        digests = np.frombuffer(b"".join(self._rows), np.uint8).reshape(-1, DIGEST_BYTES)
        index = _Index(np.array(self._side), digests, np.array(self._places, np.int64).reshape(-1, 3))
        index.save(self._folder.with_suffix(".safetensors"))

    def _end_piece(self) -> None:
        _piece_file(self._folder, self._piece).write_bytes(self._content)
        self._piece, self._content = self._piece + 1, bytearray()


class Pixels:
    """A read-only uint8 array, N x side x side x 3, that is indexed by rows and decodes only those."""

    ndim, dtype = 4, np.dtype(np.uint8)

    def __init__(self, folder: Path, split: str) -> None:
        self.folder, index = folder / split, _Index.load(folder / f"{split}.safetensors")
        self.digests, self._places = index.digests, index.places
        self.shape = (len(self.digests), int(index.side), int(index.side), 3)
        self.nbytes = math.prod(self.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[:], dtype)

    def __getitem__(self, rows: Any) -> np.ndarray:
        if isinstance(rows, tuple):
            raise TypeError("Stored pixels are indexed by rows alone.")
        places = self._places[rows]
        flat = places.reshape(-1, 3).tolist()
        images = np.empty((len(flat), *self.shape[1:]), np.uint8)

        def decode(part: slice) -> None:
            for image, place in zip(images[part], flat[part], strict=True):
                image[:] = self._decoded(place)

        if len(flat) <= 8 or self.shape[1] <= LARGEST_RAW_SIDE:
            decode(slice(None))
        else:
            with ThreadPoolExecutor() as threads:
                list(threads.map(decode, pieces(len(flat), 8)))
        return images.reshape(*places.shape[:-1], *self.shape[1:])

    def encoded(self) -> Iterator[bytes]:
        """Each image as `encode` gave it."""
        return (key.tobytes() + self._read(*place) for key, place in zip(self.digests, self._places, strict=True))

    def _decoded(self, place: list[int]) -> np.ndarray:
        stored, raw = self._read(*place), self.shape[1] <= LARGEST_RAW_SIDE
        try:
            return (np.frombuffer(stored, np.uint8) if raw else imagecodecs.webp_decode(stored)).reshape(self.shape[1:])
        except (RuntimeError, ValueError):
            raise UserError(f"{_piece_file(self.folder, place[0])} is damaged. Run `dvc repro`.") from None

    def _read(self, piece: int, start: int, length: int) -> bytes:
        with _piece_file(self.folder, piece).open("rb", buffering=0) as file:
            file.seek(start)
            return file.read(length)


def read_pixels(folder: Path, split: str = "pool") -> np.ndarray:
    """`Pixels`, for code that takes any array of images. Format 1 has one NumPy file."""
    whole = folder / f"{split}.npy"
    return mapped(whole) if whole.exists() else cast(np.ndarray, Pixels(folder, split))


def digests(pixels: np.ndarray | Pixels) -> list[str]:
    """Stored images need no decoding for this."""
    if isinstance(pixels, Pixels):
        return [key.tobytes().hex() for key in pixels.digests]
    return [digest(image).hex() for image in pixels]


def _piece_file(folder: Path, piece: int) -> Path:
    return folder / f"{piece:05}.bin"
