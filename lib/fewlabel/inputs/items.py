"""An image on its way in, and decoding many at once."""

import hashlib
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ..errors import UserError
from .images import ImageSource, read_image

_BATCH = 8  # Images per task, so that handing over costs less than decoding a thumbnail.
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
    running: deque[Future[list[tuple[Item, np.ndarray | UserError]]]] = deque()
    with ThreadPoolExecutor(_THREADS) as threads:
        while batch := list(islice(waiting, _BATCH)):
            running.append(threads.submit(finish, batch))
            if len(running) > 2 * _THREADS:
                yield from running.popleft().result()
        while running:
            yield from running.popleft().result()
