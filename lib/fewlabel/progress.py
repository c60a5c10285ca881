"""Progress with time left, on a terminal and in logs."""

import io
import os
import sys
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any

from tqdm import tqdm

watcher: ContextVar[Callable[[tqdm], None] | None] = ContextVar("watcher", default=None)
"""A thread that sets it is handed its bars, which are then not printed."""


def progress(what: str, items: Iterable[Any] | None = None, *, total: int | None = None, done: int = 0) -> tqdm:
    """A bar to iterate over or to `update`. It stays hidden for short work and on all ranks but the first."""
    if watch := watcher.get():
        # It must count even where TQDM_DISABLE is set.
        bar = tqdm(items, desc=what, total=total, initial=done, file=io.StringIO(), bar_format=" ", disable=False)
        watch(bar)
        return bar
    return tqdm(
        items,
        desc=what,
        total=total,
        initial=done,
        delay=1,
        mininterval=0.2 if sys.stderr.isatty() else 15,
        disable=os.environ.get("RANK", "0") != "0",
    )
