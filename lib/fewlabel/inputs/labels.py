"""The labels that a run learns from."""

import hashlib
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import UserError
from .manifest import Manifest
from .sheets import check_classes, read_labels
from .tables import iter_csv
from .truth import read_truth

_HOW_TO_LABEL = "Run `fewlabel suggest -n 40 --out labels.csv`, fill in its label column, and name it as labels.sheet."


@dataclass
class Labels:
    by_path: dict[str, str]
    classes: list[str]
    given: np.ndarray
    """The class index of each pool row, or -1."""
    notes: list[str]
    """Labels that were left out, and why."""


def choose_labels(packed: Path, sheet: Path | None, per_class: int | None, seed: int) -> Labels:
    """The labels of the sheet, or else those that came with the images; `per_class` of each if it is set."""
    pool = Manifest.read(packed / "pool.csv")
    test = read_truth(packed, "test")
    notes: list[str] = []
    if sheet is None:
        offered = read_truth(packed, "pool")
        check_classes({label: path for path, label in offered.items()}, "The images' labels")
    elif not sheet.exists():
        raise UserError(f"The label sheet {sheet} does not exist. {_HOW_TO_LABEL}")
    else:
        offered = read_labels(sheet, nameable_paths(packed, pool), test_paths=test)
        notes += [f"{path} was skipped, so its label is unused." for path in offered if path not in pool.row_of]
    readable = {path: offered[path] for path in pool.paths if path in offered}
    if not readable:
        where = f" in {sheet.name}" if sheet else ""
        raise UserError(f"There are no labels{where} for any readable image. {_HOW_TO_LABEL}")

    by_row = pool.row_labels(readable)
    notes += _conflicts(readable, pool, by_row)
    if per_class is not None:
        by_row = _draw(by_row, pool.names, per_class, seed)
    classes = sorted(set(by_row.values()))
    _check(classes, set(readable.values()), set(test.values()), notes)

    number = {name: index for index, name in enumerate(classes)}
    given = np.full(len(pool.names), -1, np.int64)
    given[list(by_row)] = [number[label] for label in by_row.values()]
    in_use = {path: label for path, label in readable.items() if pool.row_of[path] in by_row}
    return Labels(in_use, classes, given, notes)


def nameable_paths(packed: Path, pool: Manifest) -> list[str]:
    """The paths that a sheet may name: the pool's, and those of its images that were skipped."""
    skipped = iter_csv(packed / "skipped.csv")
    return pool.paths + [line["path"] for line in skipped if not line["reason"].startswith("test ")]


def _conflicts(labels: dict[str, str], pool: Manifest, agreed: Collection[int]) -> list[str]:
    copies = defaultdict(list)
    for path, label in labels.items():
        if pool.row_of[path] not in agreed:
            copies[pool.row_of[path]].append(f"{path} ({label})")
    return [f"{' and '.join(names[:5])} are one image, so it is left unlabelled." for names in copies.values()]


def _draw(labels: dict[int, str], names: list[str], per_class: int, seed: int) -> dict[int, str]:
    """The first of each class in one shuffled order, so that a larger draw holds every smaller one."""
    drawn: dict[str, list[int]] = defaultdict(list)
    for row in sorted(labels, key=lambda row: hashlib.sha256(f"{seed}/{names[row]}".encode()).digest()):
        drawn[labels[row]].append(row)
    return {row: label for label, rows in drawn.items() for row in rows[:per_class]}


def _check(classes: list[str], offered: set[str], tested: set[str], notes: list[str]) -> None:
    if lost := offered.difference(classes):
        raise UserError(f"No usable label is left for {_listed(lost)}. Label another image. {' '.join(notes[:5])}")
    if len(classes) == 1:
        raise UserError(f"Every label is {classes[0]!r}, and at least two classes are needed. {_HOW_TO_LABEL}")
    if unknown := tested.difference(classes):
        raise UserError(
            f"The test set has {_listed(unknown)}, but no pool image has that label. Label one, or take the "
            f"class out of the test set. The labels have {_listed(classes)}."
        )


def _listed(classes: Collection[str]) -> str:
    more = f" and {len(classes) - 20:,} more" if len(classes) > 20 else ""
    return f"the class{'es' * (len(classes) > 1)} {', '.join(map(repr, sorted(classes)[:20]))}{more}"
