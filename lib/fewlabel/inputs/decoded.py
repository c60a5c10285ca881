"""The cache of decoded pixels."""

from importlib.metadata import version
from pathlib import Path

from ..storage.files import value_digest

VERSION = 2
"""Raise it with any change to the pixels that a file decodes to."""

_DECODERS = ("pillow", "pillow-heif", "tifffile", "imagecodecs")


def pixel_cache(folder: Path) -> Path:
    """The file, named for what decides an image's pixels besides its bytes and the stored side."""
    return folder / f"pixels-{value_digest([VERSION, *map(version, _DECODERS)])[:20]}.sqlite"
