"""Which columns of a sheet hold the paths and the labels."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..errors import UserError
from .cells import Rows, readings
from .folders import PICTURES

_HEAD = 50  # Rows in which the table must begin.
# In order of preference, less case, spaces and punctuation.
_PATH_HEADERS = (
    *("path", "filepath", "imagepath", "imgpath", "relativepath", "filename", "file", "imagename", "imagefile"),
    *("imagefilename", "fname", "image", "img", "photo", "picture", "paths", "filenames", "files", "images"),
    *("imageid", "name", "id"),
)
_LABEL_HEADERS = (
    *("label", "labels", "classname", "labelname", "class", "classlabel", "category", "target", "tag"),
    *("species", "annotation", "choice", "classes", "classid", "y"),
)
_NEVER_LABELS = {
    *("confidence", "score", "probability", "unknown", "given", "suspect", "split", "fold", "width", "height", "size"),
    *("text", "caption", "prompt", "description", "note", "notes", "comment", "comments", "objects", "date", "url"),
    *("remark", "remarks", "checked", "reviewed", "verified", "isvalid", "source", "author", "timestamp"),
    *("annotationid", "annotator", "createdat", "updatedat", "leadtime", "agreement"),  # Label Studio's own.
    *("", "unnamed0", "index", *_PATH_HEADERS),
}
TICKED, UNTICKED = {"1", "1.0", "1,0", "true", "yes", "x"}, {"0", "0.0", "0,0", "false", "no", ""}


class NoColumnsError(UserError):
    """The file has no paths, or no labels."""


class Table(NamedTuple):
    rows: Rows
    start: int
    """The number of rows above the data."""
    path: int
    labels: list[int]
    """The column of labels, or one column of ticks for each class."""
    header: list[str]

    def column(self, key: str) -> int | None:
        return next((column for column, cell in enumerate(self.header) if _key(cell) == key), None)


def find_table(sheet: Path) -> Table | None:
    """By the headers, or else by the content. None for a blank sheet."""
    heads: list[tuple[Rows, list[list[str]]]] = []
    for rows in readings(sheet):
        heads.append((rows, []))
        with suppress(UserError):  # The wrong delimiter; a real fault comes up again below.
            heads[-1][1].extend(islice(rows(), _HEAD))
    for find in (_by_header, _by_content, _by_own_header):
        for rows, head in heads:
            if table := next(find(sheet, rows, head), None):
                return table
    for rows, _ in heads:
        if first := next((row for row in rows() if "".join(row).strip(" ,;\t")), None):
            raise NoColumnsError(
                f"{sheet.name} begins with {', '.join(first)[:80]!r}. It needs a column headed `path` "
                "and one headed `label`, separated by commas, semicolons or tabs."
            )
    return None


def _key(header: str) -> str:
    return re.sub(r"[\W_]", "", header.casefold())


def _headed(sheet: Path, number: int, row: list[str], headers: tuple[str, ...]) -> int | None:
    keys = [_key(cell) for cell in row]
    key = next((key for key in headers if key in keys), None)
    if key and keys.count(key) > 1:
        raise UserError(f"{sheet.name}, row {number}: two columns are headed {key!r}. Keep one.")
    return keys.index(key) if key else None


def _pictures(row: list[str]) -> set[int]:
    return {column for column, cell in enumerate(row) if cell.strip().lower().endswith(PICTURES)}


def _by_header(sheet: Path, rows: Rows, head: list[list[str]]) -> Iterator[Table]:
    for number, row in enumerate(head, 1):
        if _pictures(row):  # The data has begun.
            return
        path, label = _headed(sheet, number, row, _PATH_HEADERS), _headed(sheet, number, row, _LABEL_HEADERS)
        if path is not None and label is not None:
            others = _others(row, path)
            # A one-hot sheet may have a class called `target` or `tag`.
            one_hot = _key(row[label]) not in _LABEL_HEADERS[:6] and len(others) > 2
            one_hot = one_hot and _one_hot(head[number:], others) and max(_ticks(head[number:], others)) == 1
            yield Table(rows, number, path, others if one_hot else [label], row)


def _by_content(sheet: Path, rows: Rows, head: list[list[str]]) -> Iterator[Table]:
    """Without a header, two columns are still clear if just one of them names image files."""
    for start, row in enumerate(head):
        if paths := _pictures(row):
            used = {column for below in head[start:] for column, cell in enumerate(below) if cell.strip()}
            if len(paths) == 1 and len(used) == 2:
                yield Table(rows, start, min(paths), [min(used - paths)], [""] * (max(used) + 1))
        if paths or sum(bool(cell.strip()) for cell in row) > 1:  # A header, but not one that says `label`.
            return


def _by_own_header(sheet: Path, rows: Rows, head: list[list[str]]) -> Iterator[Table]:
    """Beside the paths, just one column that can hold labels, or a column of ticks for each class."""
    for number, row in enumerate(head, 1):
        if _pictures(row):
            return
        below = _pictures(head[number]) if number < len(head) else set()
        path = min(below) if len(below) == 1 and min(below) < len(row) else _headed(sheet, number, row, _PATH_HEADERS)
        if path is not None:
            others = _others(row, path)
            classes = [column for column, cell in enumerate(row) if column != path and _key(cell) not in ("", "id")]
            # A class may have any name, such as `text`.
            if _one_hot(head[number:], classes) and max(_ticks(head[number:], classes)) == 1:
                yield Table(rows, number, path, classes, row)
            elif len(others) == 1 or _one_hot(head[number:], others):
                yield Table(rows, number, path, others, row)


def _others(header: list[str], path: int) -> list[int]:
    return [column for column, cell in enumerate(header) if column != path and _key(cell) not in _NEVER_LABELS]


def _ticks(rows: list[list[str]], columns: list[int]) -> list[int]:
    return [sum(row[column].strip().lower() in TICKED for column in columns if column < len(row)) for row in rows]


def _one_hot(rows: list[list[str]], columns: list[int]) -> bool:
    cells = {row[column].strip().lower() for row in rows for column in columns if column < len(row)}
    return len(columns) > 1 and cells <= TICKED | UNTICKED and any(_ticks(rows, columns))
