"""Progress with time left, on a terminal and in logs."""

import os
import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(what: str, items: Iterable[Any] | None = None, *, total: int | None = None, done: int = 0) -> tqdm:
    """A bar to iterate over or to `update`. It stays hidden for short work and on all ranks but the first."""
    return tqdm(
        items,
        desc=what,
        total=total,
        initial=done,
        delay=1,
        mininterval=0.2 if sys.stderr.isatty() else 15,
        disable=os.environ.get("RANK", "0") != "0",
    )
