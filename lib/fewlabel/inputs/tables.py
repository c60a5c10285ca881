"""The CSV files that we write: UTF-8, commas, and no cell that a spreadsheet would run as a formula."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from ..storage.files import replacing

# Text that already begins with apostrophes gets one more, so that the escape can be undone exactly.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[Any]], *, bom: bool = False) -> None:
    """A sheet that people fill in needs the `bom`, without which Excel garbles accents."""
    with replacing(path) as draft, draft.open("w", encoding="utf-8-sig" if bom else "utf-8", newline="") as file:
        plain = csv.writer(file, lineterminator="\n")
        quoted = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        for row in chain([header], rows):
            cells = [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
            fragile = any(isinstance(cell, str) and (cell[:1] == " " or "\r" in cell) for cell in cells)
            (quoted if fragile else plain).writerow(cells)  # The plain writer would leave these unquoted.


def read_csv(path: Path) -> list[dict[str, str]]:
    """The rows of a file from `write_csv`, with their text as it was given."""
    return list(iter_csv(path))


def iter_csv(path: Path) -> Iterator[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.reader(file)
        header = [unescape(cell) for cell in next(rows)]
        for row in rows:
            yield dict(zip(header, map(unescape, row), strict=True))


def unescape(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell
