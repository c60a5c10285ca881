"""Finding the image that a path in a sheet means."""

import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from urllib.parse import unquote

from .folders import PICTURES


class PathIndex:
    def __init__(self, known: Iterable[str]) -> None:
        self._known = dict.fromkeys(known)

    def matches(self, text: str) -> list[str]:
        """The known paths that `text` may mean: none, the one, or several if it is ambiguous."""
        if text in self._known:
            return [text]
        typed = _tidy(text)
        found = self._ending(typed.casefold()) or self._by_tail.get(typed.casefold(), [])
        if len(found) > 1:  # Case counts only where it tells files apart.
            exact = [path for path in found if _one_ends_the_other(typed, _tidy(path))]
            return exact or found
        return found

    def _ending(self, typed: str) -> list[str]:
        """The longest known path that `typed` ends with, as an absolute path does."""
        while typed:
            if found := self._by_path.get(typed):
                return found
            typed = typed.partition("/")[2]
        return []

    @cached_property
    def _by_path(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for path in self._known:
            index[_tidy(path).casefold()].append(path)
        return index

    @cached_property
    def _by_tail(self) -> dict[str, list[str]]:
        """Paths by their file name, with any of its folders, and by that name less its extension."""
        index: dict[str, list[str]] = defaultdict(list)
        for tail, paths in self._by_path.items():
            if tail.endswith(PICTURES):
                index[tail[tail.rfind("/") + 1 : tail.rfind(".")]] += paths
            while tail := tail.partition("/")[2]:
                index[tail] += paths
        return index


def _tidy(text: str) -> str:
    text = text.strip().strip('"')  # Windows' "Copy as path" adds the quotes.
    text = unquote(text) if text.startswith("file:") else text
    text = unicodedata.normalize("NFC", text).replace("\\", "/")
    return posixpath.normpath(text) if "./" in text or "//" in text else text


def _one_ends_the_other(a: str, b: str) -> bool:
    return f"/{a}".endswith(f"/{b}") or f"/{b}".endswith(f"/{a}")
