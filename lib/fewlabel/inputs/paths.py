"""Finding the image that a path in a sheet means. A row means an image only where nothing contradicts it."""

import filecmp
import os
import posixpath
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from .folders import PICTURES
from .layout import folder_split

_ABSOLUTE = re.compile(r"[/~]|[a-z]:/", re.IGNORECASE)
# Label Studio's address for a local file, and its name for an uploaded one.
_LOCAL_FILE = re.compile(r".*?/data/local-files/?\?d=")
_UPLOAD = re.compile(r"(?:.*/)?upload/\d+/(?:[0-9a-f]{8}-)?([^/]+)|[0-9a-f]{8}-([^/]+)")


class _Match(NamedTuple):
    paths: list[str]
    outer: str = ""
    """A folder on another machine, which the match takes for the images folder."""
    partial: bool = False
    """Whether the row leaves out folders, although it could be the whole path of an image that is gone."""


class PathIndex:
    def __init__(self, known: Iterable[str], images: Path | None = None, beside: Path | None = None) -> None:
        """`known` is relative to `images`. `beside` is the sheet's folder, where its own paths may start."""
        self._known = dict.fromkeys(known)
        self._images = images
        self._beside = beside

    def match_all(self, texts: Iterable[str]) -> dict[str, list[str]]:
        """The known paths that each text may mean: none, the one, or several if it is ambiguous.

        The rows of a sheet are evidence for each other: they share a way of writing paths.
        """
        matches = {text: self._match(text) for text in texts}
        outers = Counter(match.outer for match in matches.values() if match.paths)
        whole_paths = self._gives_whole_paths(matches)

        def stands(match: _Match) -> bool:
            if match.partial and whole_paths:
                return False
            return not match.outer or 2 * outers[match.outer] > outers.total()

        return {text: match.paths if stands(match) else [] for text, match in matches.items()}

    def _gives_whole_paths(self, matches: dict[str, _Match]) -> bool:
        """Shown by a row with its folders, by one whose name alone would be ambiguous, or by all rows but one."""
        whole, partial = [text for text in matches if text in self._known], sum(m.partial for m in matches.values())
        return bool(partial) and (
            any("/" in text or text.casefold() in self._by_tail for text in whole) or partial == 1 < len(whole) - 1
        )

    def _match(self, text: str) -> _Match:
        if text in self._known:
            return _Match([text])
        typed = _tidy(text)
        if found := self._by_path.get(typed.casefold()):
            return _Match(_by_case(typed, found))
        if (on_disk := self._on_disk(typed)) is not None:
            return _Match(on_disk)
        if found := self._by_tail.get(typed.casefold()):
            return _Match(_by_case(typed, found), partial=posixpath.dirname(typed.casefold()) in self._folders)
        if upload := _UPLOAD.fullmatch(typed):
            return _Match(self._by_upload_name.get(_upload_name(upload[1] or upload[2]), []))
        for outer, found in self._endings(typed):
            if match := self._under(outer, _by_case(typed, found)):
                return match
        return _Match([])

    def _on_disk(self, typed: str) -> list[str] | None:
        """What the disk says of a path, or None if it says nothing."""
        if not self._images or "\0" in typed:
            return None
        file = os.path.join(self._beside or "", os.path.expanduser(typed))  # noqa: PTH111, PTH118 (these never raise)
        if not os.path.isfile(file):  # noqa: PTH113
            return None
        images = self._images
        ending = [path for _, found in self._endings(Path(file).absolute().as_posix()) for path in found]
        if same := [path for path in ending if (images / path).exists() and (images / path).samefile(file)]:
            return same[:1]
        named = ending + self._by_tail.get(Path(file).name.casefold(), [])
        on_disk = [path for path in named if (images / path).is_file()]
        if named and not on_disk:  # They are in an archive.
            return None
        return [path for path in on_disk if filecmp.cmp(images / path, file, shallow=False)][:1]

    def _endings(self, typed: str) -> Iterable[tuple[str, list[str]]]:
        """The known paths that `typed` ends with, longest first, and what comes before each."""
        typed = typed.casefold()
        for slash in re.finditer("/", typed):
            if found := self._by_path.get(typed[slash.end() :]):
                yield typed[: slash.end()], found

    def _under(self, outer: str, found: list[str]) -> _Match | None:
        """The match, if `outer` can be the images folder."""
        if outer in (*self._own_places, "/"):
            return _Match(found)
        above, last = ["", *outer.removesuffix("/").split("/")][-2:]
        held_out = {name for name in (above, last) if folder_split(name) in ("test", "val")}
        if outer.startswith(self._own_places) or held_out.difference(*(own.split("/") for own in self._own_places)):
            return None
        if last in self._own_names:
            return _Match(found)
        return _Match(found, outer) if _ABSOLUTE.match(outer) and above not in self._own_names else None

    @cached_property
    def _own_places(self) -> tuple[str, ...]:
        places = (self._images.absolute(), self._images.resolve()) if self._images else ()
        return tuple(f"{_tidy(place.as_posix()).casefold()}/" for place in places)

    @cached_property
    def _own_names(self) -> set[str]:
        return {place.split("/")[-2].removesuffix(".zip") for place in self._own_places}

    @cached_property
    def _folders(self) -> set[str]:
        return {posixpath.dirname(path) for path in self._by_path}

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

    @cached_property
    def _by_upload_name(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = defaultdict(list)
        for path, paths in self._by_path.items():
            index[_upload_name(posixpath.basename(path))] += paths
        return index


def _tidy(text: str) -> str:
    text = text.strip().strip('"')  # Windows' "Copy as path" adds the quotes.
    if local := _LOCAL_FILE.match(text):
        text = "/" + unquote(text[local.end() :])
    elif address := re.match(r"file:|\w+://", text):
        text = "/" + unquote(text[address.end() :].partition("?")[0]).lstrip("/")
    text = unicodedata.normalize("NFC", text).replace("\\", "/")
    return posixpath.normpath(text) if "./" in text or "//" in text else text


def _upload_name(name: str) -> str:
    """A file name as Label Studio stores it."""
    return re.sub(r"[^-\w.]", "", unquote(name).replace(" ", "_")).casefold()


def _by_case(typed: str, found: list[str]) -> list[str]:
    """Case counts only where it tells files apart."""
    exact = [path for path in found if _one_ends_the_other(typed, _tidy(path))] if len(found) > 1 else []
    return exact or found


def _one_ends_the_other(a: str, b: str) -> bool:
    return f"/{a}".endswith(f"/{b}") or f"/{b}".endswith(f"/{a}")
