"""Whatever a user gives as images, as a stream of items."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ..errors import UserError
from .archives import Member, is_zip
from .containers import read_container
from .depth import Scale
from .folders import CONTAINERS, input_files, printable
from .images import longer_side, read_image
from .items import Item, read_ahead
from .samples import is_one_image

Source = str | os.PathLike[str] | np.ndarray | Image.Image
_Entry = tuple[str, str | np.ndarray | Image.Image]
"""A name, with a file's location or an image in memory."""


class GivenImages:
    """Pool items from a folder, a zip, a file, an image or a stack of them, or from a list of any of these.

    A list keeps its order and its repeats. Its files are named as they were given, and its images in memory by
    their place. The files of a folder or zip are named relative to it, after its own name if the list holds more.
    """

    def __init__(self, images: Source | Iterable[Source]) -> None:
        self._entries: list[_Entry] = []
        if isinstance(images, str | os.PathLike):
            self._entries += input_files(Path(images)).items()
            return
        given = _as_list(images)
        for place, entry in enumerate(given):
            if isinstance(entry, str | os.PathLike):
                self._entries += _files(os.fspath(entry), alone=len(given) == 1)
            else:
                self._entries.append((str(place), _in_memory(entry, place)))

    def __iter__(self) -> Iterator[Item]:
        for name, source in self._entries:
            if isinstance(source, str):
                yield from (replace(item, split="pool") for item in file_items(name, source))
            else:
                yield Item(name, source)

    def __len__(self) -> int:
        return self._count

    @cached_property
    def _count(self) -> int:
        return sum(1 for _ in self)


def read_images(
    items: Iterable[Item], side: int, skipped: list[tuple[str, str]], scale: Scale | None = None
) -> Iterator[tuple[str, np.ndarray]]:
    """(name, pixels) for every image. Those that can't be read go to `skipped` with a reason."""
    for item, pixels in read_ahead(items, partial(read_image, side=side, scale=scale)):
        if isinstance(pixels, UserError):
            skipped.append((item.name, str(pixels)))
        else:
            yield item.name, pixels


def file_items(name: str, location: str | Path, digest: str = "") -> Iterator[Item]:
    """The one image in a file, or the many in a container."""
    file = location if isinstance(location, Member) else Path(location)
    if name.lower().endswith(CONTAINERS):
        yield from read_container(file, name)
    else:
        yield Item(name, file, split="", digest=digest)


def _as_list(images: Any) -> list[Any]:
    if isinstance(images, Image.Image | bytes) or not isinstance(images, Iterable):
        return [images]
    if hasattr(images, "__array__") and (array := np.asarray(images)).dtype.kind in "biuf":
        return [array] if array.ndim < 2 or is_one_image(array) else list(array)
    return list(images)


def _files(given: str, alone: bool) -> Iterable[_Entry]:
    path, name = Path(given), printable(given)
    files = input_files(path)
    if not (path.is_dir() or is_zip(path)):
        return [(name, str(path))]
    prefix = "" if alone else f"{printable(path.as_posix())}/"
    return [(prefix + inner, location) for inner, location in files.items()]


def _in_memory(entry: Any, place: int) -> np.ndarray | Image.Image:
    """Checked at once: unlike a broken file, a wrong object is the caller's to put right."""
    if not hasattr(entry, "__array__") and not isinstance(entry, Image.Image):
        raise UserError(f"Image {place} is of type {type(entry).__name__}. Give a path, a Pillow image or an array.")
    image = entry if isinstance(entry, Image.Image) else np.asarray(entry)
    try:
        longer_side(image)
        if isinstance(image, Image.Image):
            image.load()  # Threads may share it.
    except (OSError, ValueError) as error:
        raise UserError(f"Image {place} can't be used: {error}.") from None
    return image
