"""Label sheets as people save them."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..errors import UserError
from .cells import Rows, is_workbook, readings
from .folders import PICTURES
from .layout import class_name
from .paths import PathIndex
from .tables import unescape

MAX_CLASSES = 10_000
_HEAD = 50  # Rows in which the table must begin.
# In order of preference, less case, spaces and punctuation.
_PATH_HEADERS = (
    *(
        "path",
        "filepath",
        "imagepath",
        "imgpath",
        "relativepath",
        "filename",
        "file",
        "imagename",
        "imagefile",
    ),
    *("imagefilename", "fname", "image", "img", "photo", "picture", "paths", "filenames", "files", "images"),
    *("imageid", "name", "id"),
)
_LABEL_HEADERS = (
    *("label", "labels", "classname", "labelname", "class", "classlabel", "category", "target", "tag"),
    *("species", "annotation", "choice", "classes", "classid", "y"),
)


class _Table(NamedTuple):
    rows: Rows
    start: int
    """The number of rows above the data."""
    path: int
    label: int
    header: list[str]


def read_labels(sheet: Path, known_paths: list[str], *, test_paths: Collection[str] = ()) -> dict[str, str]:
    """The label of each known path that the sheet labels. `test_paths` are refused by name."""
    held_out = set(test_paths).difference(known_paths)
    index = PathIndex(known_paths)
    labels: dict[str, str] = {}
    row_of: dict[str, int] = {}
    first_row: dict[str, int] = {}
    for number, text, label in _labelled_rows(sheet):
        found = [] if text in held_out else index.matches(text)
        if len(found) != 1:
            raise UserError(f"{sheet.name}, row {number}: {_unmatched(text, label, found, test_paths)}")
        path = found[0]
        if labels.setdefault(path, label) != label:
            raise UserError(
                f"{sheet.name}: row {row_of[path]} labels {path} {labels[path]!r}, "
                f"but row {number} labels it {label!r}. Keep one."
            )
        row_of.setdefault(path, number)
        first_row.setdefault(label, number)
        if len(first_row) > MAX_CLASSES:
            break
    check_classes({label: f"row {number}" for label, number in first_row.items()}, sheet.name)
    return labels


def read_rows(sheet: Path) -> list[list[str]]:
    """Every row of the sheet as cells, title and header included."""
    table = _find_table(sheet)
    return [[unescape(cell) for cell in row] for row in table.rows()] if table else []


def check_classes(where: dict[str, str], source: str) -> None:
    """Refuse too many classes, and names that differ only by case. `where` gives a place for each name."""
    if len(where) > MAX_CLASSES:
        raise UserError(f"{source}: there are more than the limit of {MAX_CLASSES:,} classes.")
    spelling: dict[str, str] = {}
    for name in where:
        if (other := spelling.setdefault(name.casefold(), name)) != name:
            raise UserError(
                f"{source}: the classes {other!r} ({where[other]}) and {name!r} ({where[name]}) "
                "differ only by case. Use one spelling."
            )


def _labelled_rows(sheet: Path) -> Iterator[tuple[int, str, str]]:
    """(row number, path as typed, label)."""
    if not (table := _find_table(sheet)):
        return
    width = 0 if is_workbook(sheet) else len(table.header)
    for number, row in islice(enumerate(table.rows(), 1), table.start, None):
        if 0 < width < len(row) and any(cell.strip() for cell in row[width:]):
            raise UserError(
                f"{sheet.name}, row {number}: there are more cells than headers. "
                "Put quotes around a name that holds the delimiter."
            )
        if len(row) > table.label and (label := class_name(row[table.label])) and row != table.header:
            yield number, unescape(row[table.path]) if len(row) > table.path else "", unescape(label)


def _unmatched(text: str, label: str, found: list[str], test_paths: Iterable[str]) -> str:
    if found:
        return f"{text!r} could be {found[0]} or {found[1]}. Give its path from the images folder."
    if not text.strip():
        return f"the label {label!r} has no path."
    if PathIndex(test_paths).matches(text):
        return f"{text!r} is a test image. A sheet may label only the pool."
    return f"{text!r} is not among the images."


def _find_table(sheet: Path) -> _Table | None:
    """Where the paths and labels are: by their headers, or else by their content. None for a blank sheet."""
    heads: list[tuple[Rows, list[list[str]]]] = []
    for rows in readings(sheet):
        heads.append((rows, []))
        with suppress(UserError):  # The wrong delimiter; a real fault comes up again below.
            heads[-1][1].extend(islice(rows(), _HEAD))
    tables = [table for rows, head in heads if (table := _by_header(sheet, rows, head))]
    tables = tables or [table for rows, head in heads if (table := _by_content(rows, head))]
    if tables:
        return tables[0]
    for rows, _ in heads:
        if first := next((row for row in rows() if "".join(row).strip(" ,;\t")), None):
            raise UserError(
                f"{sheet.name} begins with {', '.join(first)[:80]!r}. It needs a column headed `path` "
                "and one headed `label`, separated by commas, semicolons or tabs."
            )
    return None


def _by_header(sheet: Path, rows: Rows, head: list[list[str]]) -> _Table | None:
    for number, row in enumerate(head, 1):
        keys = [re.sub(r"[\W_]", "", cell.casefold()) for cell in row]
        path = next((key for key in _PATH_HEADERS if key in keys), None)
        label = next((key for key in _LABEL_HEADERS if key in keys), None)
        if path and label:
            for key in (path, label):
                if keys.count(key) > 1:
                    raise UserError(f"{sheet.name}, row {number}: two columns are headed {key!r}. Keep one.")
            return _Table(rows, number, keys.index(path), keys.index(label), row)
    return None


def _by_content(rows: Rows, head: list[list[str]]) -> _Table | None:
    """Without a header, two columns are still clear if just one of them names image files."""
    for start, row in enumerate(head):
        if paths := {column for column, cell in enumerate(row) if cell.strip().lower().endswith(PICTURES)}:
            used = {column for below in head[start:] for column, cell in enumerate(below) if cell.strip()}
            if len(paths) == 1 and len(used) == 2:
                return _Table(rows, start, min(paths), min(used - paths), [""] * (max(used) + 1))
        if paths or sum(bool(cell.strip()) for cell in row) > 1:  # A header, but not one that says `label`.
            break
    return None
