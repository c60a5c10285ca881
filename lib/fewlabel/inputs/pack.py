"""Decode a data set once into stored pixels, with the tables that describe them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import UserError
from ..progress import progress
from ..storage.files import write_json
from ..storage.pixels import PixelWriter, encode
from .decoded import PixelCache
from .depth import Scale
from .duplicates import Entry, find_duplicates
from .images import DeepImageError, ImageSource, read_image
from .items import Items, read_cached
from .scale import SCALE_FILE, measure_scale
from .side import stored_side
from .tables import write_csv


@dataclass
class Packed:
    side: int
    scale: Scale
    pool: list[Entry] = field(default_factory=list)
    test: list[Entry] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)
    duplicates: list[tuple[str, str, str]] = field(default_factory=list)

    def notes(self) -> Iterator[str]:
        """What the user should hear about."""
        yield f"{len(self.pool):,} pool and {len(self.test):,} test images, stored at {self.side} px."
        for kind, (low, high) in self.scale.items():
            yield f"Deep images that hold {kind} share one scale: {low:g} is black and {high:g} is white."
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


def pack(items: Items, folder: Path, size: int, cache: PixelCache | None = None) -> Packed:
    """Write the pixels of each split, their manifests, scale.json, truth.csv, duplicates.csv and skipped.csv."""
    side = stored_side((item for item in items if item.split == "pool"), size)
    try:
        packed = _write_pixels(items, folder, side, None, cache)
    except DeepImageError:  # Most pools have none, and are spared the pass that measures them.
        packed = _write_pixels(items, folder, side, measure_scale(items, cache.facts if cache else None), cache)
    splits = {"pool": packed.pool, "test": packed.test}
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
    write_json(folder / SCALE_FILE, packed.scale)
    return packed


def _write_pixels(items: Items, folder: Path, side: int, scale: Scale | None, cache: PixelCache | None) -> Packed:
    packed = Packed(side, scale or {})
    splits = {"pool": packed.pool, "test": packed.test}
    writers = {split: PixelWriter(folder, split, side, len(items)) for split in splits}

    def decode(source: ImageSource) -> bytes:
        return encode(read_image(source, side, scale, measured=scale is not None))

    decoded = read_cached(items, decode, cache, str(side) if scale is None else f"{side}/{scale}")
    for item, pixels in progress("Decoding", decoded, total=len(items)):
        if isinstance(pixels, DeepImageError):
            raise pixels
        if isinstance(pixels, UserError):
            packed.skipped.append((item.name, f"{'test image: ' * (item.split == 'test')}{pixels}"))
        else:
            splits[item.split].append(Entry(item.name, item.label, *writers[item.split].add(pixels)))
    for writer in writers.values():
        writer.finish()
    return packed
