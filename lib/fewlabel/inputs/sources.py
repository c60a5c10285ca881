"""Files and folders as streams of images."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..errors import UserError
from .containers import read_container
from .folders import CONTAINERS, input_files, printable
from .items import Item, decode_ahead


def locate_files(paths: list[Path]) -> dict[str, str]:
    """Where each input file is, by name.

    Names are relative to the path when there is one, and begin with the path as given when there are more.
    """
    files: dict[str, str] = {}
    for path in paths:
        given = printable(path.as_posix())
        for name, location in input_files(path).items():
            files[name if len(paths) == 1 else f"{given}/{name}" if path.is_dir() else given] = location
    return files


def read_images(paths: list[Path], side: int, skipped: list[tuple[str, str]]) -> Iterator[tuple[str, np.ndarray]]:
    """(name, pixels) for every image in `paths`. Those that can't be read go to `skipped` with a reason."""
    items = (item for name, location in locate_files(paths).items() for item in file_items(name, Path(location)))
    for item, pixels in decode_ahead(items, side):
        if isinstance(pixels, UserError):
            skipped.append((item.name, str(pixels)))
        else:
            yield item.name, pixels


def file_items(name: str, path: Path, digest: str = "") -> Iterator[Item]:
    """The one image in a file, or the many in a container."""
    if name.lower().endswith(CONTAINERS):
        yield from read_container(path, name)
    else:
        yield Item(name, path, split="", digest=digest)
