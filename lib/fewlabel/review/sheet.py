"""The label sheet that a user fills in, and that we add to."""

import shutil
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from ..errors import UserError
from ..inputs.sheets import check_classes, read_rows, read_sheet
from ..inputs.tables import write_csv
from ..storage.files import replacing_durably

HEADER = ["path", "label"]


@dataclass(frozen=True)
class Sheet:
    labels: dict[str, str]
    waiting: list[str]
    """Paths that have a row, but no label yet."""
    has_extras: bool = False
    """Whether its file holds more than this: a title, another order of columns, empty rows of no known image."""
    missing: list[tuple[str, str]] = field(default_factory=list)
    """The path and label of rows whose image is gone. It may come back."""
    columns: list[str] = field(default_factory=list)
    """The headers of the user's own columns, after ours."""
    cells: dict[str, list[str]] = field(default_factory=dict)
    """What those hold, by path."""

    @classmethod
    def read(
        cls, file: Path, known: list[str], test_paths: Collection[str] = (), images: Path | None = None
    ) -> "Sheet":
        """An empty sheet if there is no file. A file that is not a sheet of the `known` paths is refused."""
        if not file.exists():
            return cls({}, [])
        labels, waiting, missing = read_sheet(file, known, test_paths, images)
        sheet = cls(labels, waiting, missing=[(row.path, row.label) for row in missing])
        rows = [row for row in read_rows(file) if any(row)]
        # Under a `confidence` column, a row that we add would read as a guess.
        if rows and rows[0][:2] == HEADER and "confidence" not in "".join(rows[0]).lower():
            sheet = replace(sheet, columns=rows[0][2:], cells={row[0]: row[2:] for row in rows[1:] if any(row[2:])})
        ours = {_trimmed(row) for row in (HEADER + sheet.columns, *sheet._table())}
        return replace(sheet, has_extras=any(_trimmed(row) not in ours for row in rows))

    @property
    def rows(self) -> list[tuple[str, str]]:
        return [*self.labels.items(), *self.missing, *((path, "") for path in self.waiting)]

    def adding(self, other: "Sheet", source: str) -> "Sheet":
        """With the labels of `source` too, which must agree with its own."""
        labels = other.labels
        for path, label in labels.items():
            if self.labels.get(path, label) != label:
                raise UserError(f"{path} is {self.labels[path]!r} in the sheet, but {label!r} in {source}. Keep one.")
        check_classes(
            dict.fromkeys(self.labels.values(), "the sheet") | dict.fromkeys(labels.values(), source), "--out"
        )
        waiting = [path for path in self.waiting if path not in labels]
        missing = list(dict.fromkeys(self.missing + other.missing))
        return replace(self, labels=self.labels | labels, waiting=waiting, missing=missing)

    def changing(self, changes: Mapping[str, str]) -> "Sheet":
        """With these labels by path. An empty one takes the label away."""
        labels = {path: label for path, label in {**self.labels, **changes}.items() if label}
        noted = [path for path in changes if path in self.cells]
        return replace(self, labels=labels).asking(noted)

    def asking(self, paths: list[str]) -> "Sheet":
        """With empty rows for these paths."""
        waiting = [path for path in dict.fromkeys([*self.waiting, *paths]) if path not in self.labels]
        return replace(self, waiting=waiting)

    def write(self, file: Path) -> Path | None:
        """Replace the file that was read. If that has extras, return the copy that keeps them."""
        backup = None
        if self.has_extras:
            names = (file.with_stem(f"{file.stem}.backup-{number}") for number in count(1))
            backup = next(name for name in names if not name.exists())
            shutil.copy2(file, backup)
        with replacing_durably(file) as draft:
            write_csv(draft, HEADER + self.columns, self._table(), bom=True)
        return backup

    def _table(self) -> list[list[str]]:
        blank = [""] * len(self.columns)
        return [[path, label, *self.cells.get(path, blank)] for path, label in self.rows]


def _trimmed(row: list[str]) -> tuple[str, ...]:
    """Spreadsheets differ on whether they write a row's last, empty cells."""
    return tuple(row[: max((place + 1 for place, cell in enumerate(row) if cell), default=0)])
