"""The cache of decoded pixels."""

from collections.abc import Iterable
from importlib.metadata import version
from itertools import islice
from pathlib import Path

from ..storage.cache import Cache
from ..storage.files import value_digest
from ..storage.pixels import DIGEST_BYTES

VERSION = 3
"""Raise it with any change to the pixels that a file decodes to, or to how they are stored."""

_DECODERS = ("pillow", "pillow-heif", "tifffile", "imagecodecs")


def pixel_cache(folder: Path) -> Path:
    """The file, named for what decides an image's pixels besides its bytes and the stored side."""
    return folder / f"pixels-{value_digest([VERSION, *map(version, _DECODERS)])[:20]}.sqlite"


class PixelCache:
    """Encoded pixels by key. The bulk is in a file of its own, which can go while the images are stored elsewhere."""

    def __init__(self, folder: Path) -> None:
        self.facts = Cache(pixel_cache(folder))
        """What is known of each file, such as the digest of its pixels."""
        self._images = Cache(images_file(folder))

    def get(self, key: str) -> bytes | None:
        digest = self.facts.get(key)
        return digest and self._images.get(digest.hex())

    def update(self, items: Iterable[tuple[str, bytes]]) -> None:
        encoded = dict(items)
        self.hold(encoded.values())
        self.facts.update((key, image[:DIGEST_BYTES]) for key, image in encoded.items())

    def hold(self, images: Iterable[bytes]) -> None:
        stream = iter(images)
        while batch := list(islice(stream, 1024)):
            self._images.update((image[:DIGEST_BYTES].hex(), image) for image in batch)

    def close(self) -> None:
        self.facts.close()
        self._images.close()


def images_file(folder: Path) -> Path:
    return folder / f"{pixel_cache(folder).name}-images"
