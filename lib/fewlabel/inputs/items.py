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

import numpy as np

from ..errors import UserError
from .images import ImageSource, read_image

_THUMBNAIL_BYTES = 4096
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


def content_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def decode_ahead(
    items: Iterable[Item], side: int, recall: Callable[[Item], np.ndarray | None] = lambda item: None
) -> Iterator[tuple[Item, np.ndarray | UserError]]:
    """Each item with its pixels or its fault, in order. What `recall` supplies is not decoded."""

    def decode(item: Item) -> np.ndarray | UserError:
        try:
            return item.source if isinstance(item.source, UserError) else read_image(item.source, side)
        except UserError as error:
            return UserError(str(error))  # Without the traceback, which holds the image.

    def finish(batch: list[tuple[Item, np.ndarray | None]]) -> list[tuple[Item, np.ndarray | UserError]]:
        return [(item, decode(item) if pixels is None else pixels) for item, pixels in batch]

    waiting = ((item, recall(item)) for item in items)
    running: deque[Callable[[], list[tuple[Item, np.ndarray | UserError]]]] = deque()
    with ThreadPoolExecutor(_THREADS) as threads:
        while batch := list(islice(waiting, _BATCH)):
            task = partial(finish, batch)
            running.append(task if _is_thumbnail(batch[0][0]) else threads.submit(task).result)
            if len(running) > 2 * _THREADS:
                yield from running.popleft()()
        while running:
            yield from running.popleft()()


def _is_thumbnail(item: Item) -> bool:
    """Decoding these is mostly Python, so threads would only contend for the interpreter's lock."""
    source = item.source
    if isinstance(source, Path):
        with suppress(OSError):
            return source.stat().st_size < _THUMBNAIL_BYTES
    if isinstance(source, np.ndarray):
        return source.size < _THUMBNAIL_BYTES
    return isinstance(source, bytes) and len(source) < _THUMBNAIL_BYTES
