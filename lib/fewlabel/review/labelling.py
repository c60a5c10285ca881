"""The sheet that a user fills in, and the page for doing so by keyboard."""

import shutil
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

import numpy as np
from jinja2 import Environment, FileSystemLoader

from ..errors import UserError
from ..inputs.manifest import Manifest
from ..inputs.sheets import check_classes, read_rows, read_sheet
from ..inputs.tables import write_csv
from ..storage.files import replacing
from .thumbnails import thumbnail

HEADER = ["path", "label"]
MOST_PICTURES = 2000
SIDE = 224
_OUR_PAGE = b'<meta name="generator" content="fewlabel suggest">'


@dataclass(frozen=True)
class Sheet:
    labels: dict[str, str]
    waiting: list[str]
    """Paths that have a row, but no label yet."""
    has_extras: bool = False
    """Whether its file holds more than this: other columns, a title, empty rows of no known image."""
    missing: list[tuple[str, str]] = field(default_factory=list)
    """The path and label of rows whose image is gone. It may come back."""

    @classmethod
    def read(
        cls, file: Path, known: list[str], test_paths: Collection[str] = (), images: Path | None = None
    ) -> "Sheet":
        """An empty sheet if there is no file. A file that is not a sheet of the `known` paths is refused."""
        if not file.exists():
            return cls({}, [])
        labels, waiting, missing = read_sheet(file, known, test_paths, images)
        sheet = cls(labels, waiting, missing=[(row.path, row.label) for row in missing])
        ours = {tuple(HEADER), *sheet.rows}
        return replace(sheet, has_extras=any(any(row) and tuple(row) not in ours for row in read_rows(file)))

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
        return Sheet(self.labels | labels, waiting, self.has_extras, list(dict.fromkeys(self.missing + other.missing)))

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
        write_csv(file, HEADER, self.rows, bom=True)
        return backup


def page_beside(file: Path) -> Path:
    """Where the page for a sheet goes. Refuses a sheet that we can't write, and a page that we didn't."""
    if file.suffix.lower() != ".csv":
        raise UserError(f"--out is {file.name}, but should end in .csv. The project's labels will be copied into it.")
    page = file.with_suffix(".html")
    if page.exists() and not (page.is_file() and _OUR_PAGE in page.read_bytes()):
        raise UserError(f"{page} exists, and is not a labelling page. Move it, or choose another --out.")
    return page


def write_page(file: Path, sheet: Sheet, pool: Manifest, pixels: np.ndarray) -> Path:
    """A page that shows the latest waiting images, and saves the whole sheet."""
    waiting = [path for path in sheet.waiting if path in pool.row_of][-MOST_PICTURES:]
    examples = {label: path for path, label in reversed(sheet.labels.items()) if path in pool.row_of}
    sides = dict.fromkeys(list(examples.values())[:MOST_PICTURES], 64) | dict.fromkeys(waiting, SIDE)
    data = {
        "name": file.name,
        "sheet": str(file.absolute()),
        "rows": sheet.rows,
        "open": waiting,
        "pictures": [(path, thumbnail(pixels[pool.row_of[path]], side)) for path, side in sides.items()],
    }
    templates = Environment(loader=FileSystemLoader(Path(__file__).with_suffix("")), autoescape=True)
    page = page_beside(file)
    with replacing(page) as draft:
        draft.write_text(templates.get_template("page.html").render(data=data), encoding="utf-8")
    return page
