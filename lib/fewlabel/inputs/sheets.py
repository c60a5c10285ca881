"""Label sheets as people and their tools save them."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..errors import UserError
from .answers import NOT_CLASSES, UNSURE_WORD
from .cells import is_workbook
from .columns import TICKED, UNTICKED, Table, find_table
from .layout import class_name
from .paths import PathIndex
from .tables import unescape

MAX_CLASSES = 10_000


class Row(NamedTuple):
    place: str
    """For messages, such as `row 7`."""
    path: str
    """As typed."""
    label: str


class Reading(NamedTuple):
    labels: dict[str, str]
    """By known path."""
    waiting: list[str]
    """Known paths that have a row, but no label."""
    missing: list[Row]
    """Labelled rows that mean no known image."""


def read_sheet(sheet: Path, known: list[str], test_paths: Collection[str] = (), images: Path | None = None) -> Reading:
    """What a sheet says of the `known` paths, which are relative to `images`. It can't label `test_paths`."""
    return match_rows(
        list(sheet_rows(sheet)), PathIndex(known, images, sheet.parent), sheet.name, {*test_paths} - {*known}
    )


def read_labels(
    sheet: Path, known_paths: list[str], *, test_paths: Collection[str] = (), images: Path | None = None
) -> dict[str, str]:
    """The label of each known path that the sheet labels, less those that it is unsure of."""
    labels = read_sheet(sheet, known_paths, test_paths, images).labels
    return {path: label for path, label in labels.items() if label != UNSURE_WORD}


def match_rows(rows: list[Row], index: PathIndex, source: str, held_out: Collection[str] = ()) -> Reading:
    """Give each row its image. Refuses rows that are ambiguous or contradictory, or mostly of missing images."""
    matches = index.match_all(row.path for row in rows if row.path not in held_out)
    matches |= {row.path: [] for row in rows if row.path in held_out}
    labelled = [row for row in rows if row.label]
    _check_labels(labelled, source)
    first: dict[str, Row] = {}
    for row in labelled:
        if fault := _fault(row, matches[row.path]):
            raise UserError(f"{source}, {row.place}: {fault}")
        for path in matches[row.path]:
            if (other := first.setdefault(path, row)).label != row.label:
                raise UserError(
                    f"{source}: {other.place} labels {path} {other.label!r}, "
                    f"but {row.place} labels it {row.label!r}. Keep one."
                )
    missing = [row for row in labelled if not matches[row.path]]
    tested = PathIndex(held_out).match_all(row.path for row in missing)
    missing = [row._replace(place=f"{row.place}, a test image") if tested[row.path] else row for row in missing]
    if 2 * len(missing) > len(labelled):
        raise UserError(
            f"{source}, {missing[0].place}: {missing[0].path!r} is not among the images. That is so for "
            f"{len(missing):,} of the {len(labelled):,} labels. Give paths from the images folder."
        )
    listed = dict.fromkeys(found[0] for found in matches.values() if len(found) == 1)
    labels = {path: row.label for path, row in first.items()}
    return Reading(labels, [path for path in listed if path not in labels], missing)


def missing_note(missing: list[Row]) -> str:
    some = ", ".join(f"{row.path} ({row.place})" for row in missing[:5])
    return f"Labels left out, as their image is missing from the pool: {len(missing):,}, such as {some}."


def sheet_rows(sheet: Path) -> Iterator[Row]:
    """The rows below the header. Refuses a model's guesses."""
    if not (table := find_table(sheet)):
        return
    width = 0 if is_workbook(sheet) else len(table.header)
    confidence, given, unknown = map(table.column, ("confidence", "given", "unknown"))
    guesses = 0
    for number, row in islice(enumerate(table.rows(), 1), table.start, None):
        where = f"{sheet.name}, row {number}"
        if 0 < width < len(row) and any(cell.strip() for cell in row[width:]):
            raise UserError(
                f"{where}: there are more cells than headers. Put quotes around a name that holds the delimiter."
            )
        if row != table.header and any(row):
            path = unescape(_cell(row, table.path))
            label = one_label(_classes(table, row, where), f"{where}: {path}")
            if label and confidence is not None and _cell(row, given).strip().lower() not in TICKED:
                unsure = re.fullmatch(r"0?[.,]\d+|[\d.,]+ ?%", _cell(row, confidence).strip())
                guesses += bool(unsure or given is not None or unknown is not None)
            yield Row(f"row {number}", path, label)
    if guesses:
        raise UserError(
            f"{sheet.name} holds predictions: {guesses:,} of its rows are guesses, not given labels. To keep only "
            "those that you have checked, put true for them in a column headed `given`, and delete the rows "
            "without it. To accept every row as a label, delete the `confidence` column."
        )


def read_rows(sheet: Path) -> list[list[str]]:
    """Every row of the sheet as cells, title and header included."""
    table = find_table(sheet)
    return [[unescape(cell) for cell in row] for row in table.rows()] if table else []


def one_label(classes: Iterable[object], image: str) -> str:
    """The label in its usual spelling, or empty. Refuses several."""
    names = list(dict.fromkeys(filter(None, (class_name(str(name)) for name in classes))))
    if len(names) > 1:
        raise UserError(f"{image} has several classes ({', '.join(names[:5])}). An image can have only one: keep one.")
    name = "".join(names)
    return name.lower() if name.lower() in NOT_CLASSES else name


def check_classes(where: dict[str, str], source: str) -> None:
    """Refuse too many classes, and names that differ only by case. `where` gives a place for each name."""
    if len(where.keys() - NOT_CLASSES.keys()) > MAX_CLASSES:
        raise UserError(f"{source}: there are more than the limit of {MAX_CLASSES:,} classes.")
    spelling: dict[str, str] = {}
    for name in where:
        if (other := spelling.setdefault(name.casefold(), name)) != name:
            raise UserError(
                f"{source}: the classes {other!r} ({where[other]}) and {name!r} ({where[name]}) "
                "differ only by case. Use one spelling."
            )


def _check_labels(rows: list[Row], source: str) -> None:
    first: dict[str, Row] = {}
    for row in rows:
        first.setdefault(row.label, row)
    check_classes({label: row.place for label, row in first.items()}, source)
    for label, row in first.items():  # `cat, dog` is two classes if both are; `tench, Tinca tinca` is one.
        parts = re.split(r"\s*[,;|]\s*|(?<=\d) (?=\d)", label)
        if all(part in first for part in parts):
            one_label(parts, f"{source}, {row.place}: {row.path}")


def _cell(row: list[str], column: int | None) -> str:
    return row[column] if column is not None and column < len(row) else ""


def _classes(table: Table, row: list[str], where: str) -> list[object]:
    if len(table.labels) > 1:
        ticks = {table.header[column]: _cell(row, column).strip().lower() for column in table.labels}
        if odd := set(ticks.values()) - TICKED - UNTICKED:
            raise UserError(f"{where}: each class has a column, which should hold 0 or 1, not {min(odd)!r}.")
        return [unescape(name) for name, tick in ticks.items() if tick in TICKED]
    text = unescape(_cell(row, table.labels[0]).strip())
    value: object = text
    if text[:1] in ("[", "{", "("):  # As Python, JSON or Label Studio writes a list.
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            value = ast.literal_eval(text)
    value = value.get("choices", [value]) if isinstance(value, dict) else value
    if isinstance(value, list | tuple | set):
        if any(isinstance(item, dict | list) for item in value):
            raise UserError(f"{where}: the label is {text[:40]}…, and a class for the whole image is needed.")
        return list(value)
    if re.fullmatch(r"\[[^][]*,[^][]*\]|\[[\d\s]+\]", text):  # Without quotes, or as NumPy prints it.
        return list(re.split(r",|(?<=\d)\s+", text[1:-1]))
    return [text]


def _fault(row: Row, found: list[str]) -> str:
    if len(found) > 1:
        return f"{row.path!r} could be {found[0]} or {found[1]}. Give its path from the images folder."
    return "" if row.path.strip() else f"the label {row.label!r} has no path."
