"""Exact copies, within the pool or the test set and between them."""

from collections.abc import Iterator
from typing import NamedTuple


class Entry(NamedTuple):
    path: str
    label: str
    row: int
    digest: str


def find_duplicates(pool: list[Entry], test: list[Entry]) -> Iterator[tuple[str, str, str]]:
    """(path, same_as, kind), where kind is copy, conflict or leak."""
    in_pool = {entry.digest: entry.path for entry in reversed(pool)}
    yield from _copies(pool)
    yield from _copies(test)
    yield from ((entry.path, in_pool[entry.digest], "leak") for entry in test if entry.digest in in_pool)


def _copies(entries: list[Entry]) -> Iterator[tuple[str, str, str]]:
    first: dict[int, Entry] = {}
    first_labelled: dict[int, Entry] = {}
    for entry in entries:
        original = first.setdefault(entry.row, entry)
        if entry.label and (rival := first_labelled.setdefault(entry.row, entry)).label != entry.label:
            yield entry.path, rival.path, "conflict"
        elif original is not entry:
            yield entry.path, original.path, "copy"
