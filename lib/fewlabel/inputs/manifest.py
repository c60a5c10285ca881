"""Which row of an image array each path is in."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from .tables import iter_csv


@dataclass(frozen=True, eq=False)
class Manifest:
    paths: list[str]
    rows: np.ndarray
    """The row of each path. Exact copies share one, and rows are numbered as they first appear."""

    @classmethod
    def read(cls, csv_path: Path) -> "Manifest":
        row_of = {line["path"]: int(line["row"]) for line in iter_csv(csv_path)}
        return cls(list(row_of), np.fromiter(row_of.values(), np.int64, len(row_of)))

    @cached_property
    def names(self) -> list[str]:
        """The first path of each row."""
        return [self.paths[index] for index in np.unique(self.rows, return_index=True)[1]]

    @cached_property
    def row_of(self) -> dict[str, int]:
        return dict(zip(self.paths, self.rows.tolist(), strict=True))

    def row_labels(self, labels: dict[str, str]) -> dict[int, str]:
        """Labels by path as labels by row, in row order, less the rows whose copies disagree."""
        by_row: dict[int, str] = {}
        for path, label in labels.items():
            if by_row.setdefault(self.row_of[path], label) != label:
                by_row[self.row_of[path]] = ""
        return {row: by_row[row] for row in sorted(by_row) if by_row[row]}
