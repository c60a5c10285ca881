"""An image on its way in, and decoding many at once."""

import hashlib
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Protocol, TypeVar

import numpy as np

from ..errors import UserError
from ..storage.cache import Cache
from .archives import Member
from .decoded import PixelCache
from .images import ImageSource

T = TypeVar("T")

_THUMBNAIL_BYTES = 4096
_UNSAVED_BYTES = 16 << 20  # Work that a crash may lose.
_BATCH = 8  # Images per task.
_THREADS = min(16, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


@dataclass(slots=True)
class Item:
    name: str
    source: ImageSource | UserError
    """The image, or why there is none."""
    label: str = ""
    split: str = "pool"
    digest: str = ""
    """The hash of the encoded image. Arrays have none: they need no decoding."""


class Items(Protocol):
    """A stream that knows its length, and can be iterated more than once."""

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Item]: ...


class Listed(list[Item]):
    """Items that were listed beforehand, such as a part of a data set."""


def content_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def read_ahead(
    items: Iterable[Item], read: Callable[[ImageSource], T], recall: Callable[[Item], T | None] = lambda item: None
) -> Iterator[tuple[Item, T | UserError]]:
    """Each item with what `read` makes of it, or its fault, in order. What `recall` supplies is not read."""

    def attempt(item: Item) -> T | UserError:
        try:
            return item.source if isinstance(item.source, UserError) else read(item.source)
        except UserError as error:
            return type(error)(str(error))  # Without the traceback, which holds the image.

    def finish(batch: list[tuple[Item, T | None]]) -> list[tuple[Item, T | UserError]]:
        return [(item, attempt(item) if known is None else known) for item, known in batch]

    waiting = ((item, recall(item)) for item in items)
    running: deque[Callable[[], list[tuple[Item, T | UserError]]]] = deque()
    with ThreadPoolExecutor(_THREADS) as threads:
        while batch := list(islice(waiting, _BATCH)):
            task = partial(finish, batch)
            running.append(task if _is_thumbnail(batch[0][0]) else threads.submit(task).result)
            if len(running) > 2 * _THREADS:
                yield from running.popleft()()
        while running:
            yield from running.popleft()()


def read_cached(
    items: Iterable[Item], read: Callable[[ImageSource], bytes], cache: Cache | PixelCache | None, recipe: str
) -> Iterator[tuple[Item, bytes | UserError]]:
    """Read only what the cache lacks, and add that to it. `recipe` names all else that the result depends on."""
    if cache is None:
        yield from read_ahead(items, read)
        return
    known: set[str] = set()
    unsaved: dict[str, bytes] = {}

    def recall(item: Item) -> bytes | None:
        if (stored := cache.get(key := f"{recipe}/{item.digest}")) is not None:
            known.add(key)
        return stored

    for item, result in read_ahead(items, read, recall):
        if item.digest and isinstance(result, bytes) and (key := f"{recipe}/{item.digest}") not in known:
            unsaved[key] = result
            if len(unsaved) * len(result) > _UNSAVED_BYTES:
                cache.update(unsaved.items())
                unsaved.clear()
        yield item, result
    cache.update(unsaved.items())


def _is_thumbnail(item: Item) -> bool:
    """Decoding these is mostly Python, so threads would only contend for the interpreter's lock."""
    source = item.source
    if isinstance(source, Path):
        with suppress(OSError):
            return source.stat().st_size < _THUMBNAIL_BYTES
    if isinstance(source, np.ndarray | Member):
        return source.size < _THUMBNAIL_BYTES
    return isinstance(source, bytes) and len(source) < _THUMBNAIL_BYTES
