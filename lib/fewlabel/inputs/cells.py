"""A spreadsheet, as text, .xlsx or a tool's export, read into rows of text within fixed limits."""

import csv
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import UserError
from .exports import EXPORTS, export_rows
from .folders import PICTURES

MAX_BYTES = 500_000_000
MAX_ROWS = 5_000_000
MAX_LINE = 100_000
MAX_CELLS = 10_000_000
MAX_COLUMNS = 16_384  # Excel's own.

_ROW_TAG, _CELL_TAG = (re.compile(rb"<(?:\w+:)?%s[\s/>]" % tag) for tag in (b"row", b"c"))
_LISTED = re.compile(rf"""\s*"?(.+?(?:{"|".join(map(re.escape, PICTURES))}))"?(?:\s+(.*?))?\s*""", re.IGNORECASE)

Rows = Callable[[], Iterator[list[str]]]


def readings(sheet: Path) -> list[Rows]:
    """The ways to read the file: one for each delimiter, or for each visible worksheet. Each can be started anew."""
    if not sheet.is_file():
        raise UserError(f"The label sheet {sheet} does not exist, or is not a file.")
    _check_size(sheet, sheet.stat().st_size)
    if sheet.suffix.lower() in (".xls", ".xlsb", ".ods", ".numbers"):
        raise UserError(f"{sheet.name}: save this sheet as .xlsx or CSV UTF-8.")
    if is_workbook(sheet):
        with _workbook(sheet) as book:
            pages = [page for page in book.worksheets if page.sheet_state == "visible"]
            return [partial(_worksheet_rows, sheet, page.title) for page in pages]
    try:
        with sheet.open(encoding="latin-1") as file:  # Only to count lines, however they end.
            _check_rows(sheet, sum(block.count("\n") for block in iter(partial(file.read, 1 << 20), "")))
    except OSError as error:
        raise UserError(f"Can't read {sheet}: {error.strerror}.") from None
    if sheet.suffix.lower() in EXPORTS:
        return [export_rows(sheet).__iter__]
    return [*(partial(_text_rows, sheet, delimiter) for delimiter in ",;\t"), partial(_listed_rows, sheet)]


def is_workbook(sheet: Path) -> bool:
    return sheet.suffix.lower() in (".xlsx", ".xlsm")


def _check_size(sheet: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise UserError(f"{sheet.name} holds more than the limit of {MAX_BYTES // 10**6} MB for a sheet.")


def _check_rows(sheet: Path, count: int) -> None:
    if count > MAX_ROWS:
        raise UserError(f"{sheet.name} has more than the limit of {MAX_ROWS:,} rows.")


def _text_rows(sheet: Path, delimiter: str) -> Iterator[list[str]]:
    rows = csv.reader(_lines(sheet), delimiter=delimiter, skipinitialspace=True, strict=True)
    done = 0
    try:
        for row in rows:
            done += 1
            yield row
    except csv.Error as error:
        raise UserError(f"{sheet.name}, row {done + 1}: a quotation mark is out of place ({error}).") from None


def _listed_rows(sheet: Path) -> Iterator[list[str]]:
    """`path label` lines. The path ends at its extension, so either may hold spaces."""
    for line in _lines(sheet):
        words = line.split()
        if "\t" in line.strip() or not (listed := _LISTED.fullmatch(line.strip())):
            yield words if len(words) == 2 else [line.strip()]
        else:
            path, label = listed.groups("")
            yield [path, f"[{label}]" if re.fullmatch(r"\d+( +\d+)+", label) else label]  # Several class numbers.


def _lines(sheet: Path) -> Iterator[str]:
    try:
        with sheet.open(encoding="utf-8-sig", newline="") as file:
            for line in iter(partial(file.readline, MAX_LINE + 1), ""):
                if len(line) > MAX_LINE:
                    raise UserError(f"{sheet.name} has a line over the limit of {MAX_LINE:,} characters.")
                yield line
    except UnicodeDecodeError:
        raise UserError(f'{sheet.name} is not UTF-8 text. Save it as "CSV UTF-8" or as .xlsx.') from None


@contextmanager
def _workbook(sheet: Path) -> Iterator[Any]:
    import openpyxl

    try:
        with zipfile.ZipFile(sheet) as archive:
            _check_size(sheet, sum(member.file_size for member in archive.infolist()))
            _count_cells(sheet, archive)
        with closing(openpyxl.load_workbook(sheet, read_only=True, data_only=True)) as book:
            yield book
    except UserError:
        raise
    except Exception as error:  # zip, zlib and XML each have their own errors for a damaged file.
        raise UserError(f"{sheet.name} is not a readable .xlsx workbook ({error}).") from None


def _count_cells(sheet: Path, archive: zipfile.ZipFile) -> None:
    """From the bytes, because openpyxl builds a whole row before it shows any of it."""
    total = in_row = 0
    for member in archive.infolist():
        with archive.open(member) as file:
            for block in iter(partial(file.read, 1 << 20), b""):
                rows = [len(_CELL_TAG.findall(part)) for part in _ROW_TAG.split(block)]
                total += sum(rows)
                rows[0] += in_row
                in_row = rows[-1]
                if "calcChain" not in member.filename:  # Its cells are in no row.
                    _check_cells(sheet, total, max(rows))
        in_row = 0


def _check_cells(sheet: Path, total: int, in_row: int) -> None:
    if total > MAX_CELLS or in_row > MAX_COLUMNS:
        raise UserError(
            f"{sheet.name} has more than the limit of {MAX_COLUMNS:,} cells in a row or {MAX_CELLS:,} in all, "
            "empty ones included. Copy the paths and labels into a new sheet."
        )


def _worksheet_rows(sheet: Path, title: str) -> Iterator[list[str]]:
    with _workbook(sheet) as book:
        book[title].reset_dimensions()  # Some programs record them wrongly.
        total = 0
        for number, row in enumerate(book[title].iter_rows(), 1):
            total += len(row)  # With the empty cells before a far one, which the file leaves out.
            _check_rows(sheet, number)
            _check_cells(sheet, total, len(row))
            yield [_as_shown(cell) for cell in row]


def _as_shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and value == int(value):
        digits = len(cell.number_format) if re.fullmatch("0+", cell.number_format) else 0
        return str(int(value)).zfill(digits)  # 7 in the format 000 is 007.
    return "" if value is None else str(value)
