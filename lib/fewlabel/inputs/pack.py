"""Decode a data set once into arrays that can be memory-mapped, with the tables that describe them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ..errors import UserError
from ..progress import progress
from ..storage.cache import Cache
from .dataset import Dataset
from .duplicates import Entry, find_duplicates
from .items import Item, content_digest, decode_ahead
from .side import stored_side
from .tables import write_csv

_UNSAVED_BYTES = 16 << 20  # Decoded pixels that a crash may lose.


@dataclass
class Packed:
    side: int
    pool: list[Entry] = field(default_factory=list)
    test: list[Entry] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)
    duplicates: list[tuple[str, str, str]] = field(default_factory=list)

    def notes(self) -> Iterator[str]:
        """What the user should hear about."""
        yield f"{len(self.pool):,} pool and {len(self.test):,} test images, stored at {self.side} px."
        if self.skipped:
            path, reason = self.skipped[0]
            yield f"{len(self.skipped):,} skipped, such as {path} ({reason}). See skipped.csv."
        for kind, meaning in (
            ("copy", "Exact copies"),
            ("conflict", "Copies with conflicting labels"),
            ("leak", "Test images that are also in the pool, and so are not scored"),
        ):
            if found := [row for row in self.duplicates if row[2] == kind]:
                yield f"{meaning}: {len(found):,}, such as {found[0][0]} = {found[0][1]}. See duplicates.csv."


def pack(dataset: Dataset, folder: Path, size: int, cache: Cache) -> Packed:
    """Write pool.npy and test.npy, their manifests, truth.csv, duplicates.csv and skipped.csv."""
    packed = Packed(stored_side((item for item in dataset if item.split == "pool"), size))
    splits = {"pool": packed.pool, "test": packed.test}
    with (folder / "pool.npy").open("wb") as pool, (folder / "test.npy").open("wb") as test:
        stacks = {"pool": _Stack(pool, packed.side), "test": _Stack(test, packed.side)}
        for item, pixels in progress("Decoding", _decode(dataset, packed.side, cache), total=len(dataset)):
            if isinstance(pixels, UserError):
                packed.skipped.append((item.name, f"{'test image: ' * (item.split == 'test')}{pixels}"))
            else:
                splits[item.split].append(Entry(item.name, item.label, *stacks[item.split].add(pixels)))
        for stack in stacks.values():
            stack.write_header()
    if not packed.pool:
        cause = "{}: {}".format(*packed.skipped[0]) if packed.skipped else "no image files were found"
        raise UserError(f"There are no readable images to label ({cause}).")
    packed.duplicates = list(find_duplicates(packed.pool, packed.test))
    for split, entries in splits.items():
        write_csv(folder / f"{split}.csv", ("path", "row"), ((entry.path, entry.row) for entry in entries))
    truth = ((split, entry.path, entry.label) for split in splits for entry in splits[split] if entry.label)
    write_csv(folder / "truth.csv", ("split", "path", "label"), truth)
    write_csv(folder / "duplicates.csv", ("path", "same_as", "kind"), packed.duplicates)
    write_csv(folder / "skipped.csv", ("path", "reason"), packed.skipped)
    return packed


def _decode(dataset: Dataset, side: int, cache: Cache) -> Iterator[tuple[Item, np.ndarray | UserError]]:
    """Decode only what the cache lacks, and add that to it."""
    known = cache.keys()
    unsaved: dict[str, bytes] = {}

    def recall(item: Item) -> np.ndarray | None:
        key = f"{side}/{item.digest}"
        return np.frombuffer(cache[key], np.uint8).reshape(side, side, 3) if key in known else None

    for item, pixels in decode_ahead(dataset, side, recall):
        if item.digest and isinstance(pixels, np.ndarray) and (key := f"{side}/{item.digest}") not in known:
            unsaved[key] = pixels.tobytes()
            if len(unsaved) * pixels.size > _UNSAVED_BYTES:
                cache.update(unsaved.items())
                unsaved.clear()
        yield item, pixels
    cache.update(unsaved.items())


class _Stack:
    """A .npy file that grows by one row for each distinct image."""

    def __init__(self, file: BinaryIO, side: int) -> None:
        self._file, self._side = file, side
        self._rows: dict[str, int] = {}
        self.write_header()

    def add(self, pixels: np.ndarray) -> tuple[int, str]:
        """The image's row, and the hash of its pixels."""
        content = pixels.tobytes()
        digest = content_digest(content)
        if digest not in self._rows:
            self._rows[digest] = len(self._rows)
            self._file.write(content)
        return self._rows[digest], digest

    def write_header(self) -> None:
        """NumPy pads the header so that its length doesn't depend on the number of rows."""
        self._file.seek(0)
        shape = (len(self._rows), self._side, self._side, 3)
        np.lib.format.write_array_header_1_0(self._file, {"descr": "|u1", "fortran_order": False, "shape": shape})
