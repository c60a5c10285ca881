"""The labels that a run learns from."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import UserError
from .answers import NOT_CLASSES, UNLABELLED
from .layout import class_name
from .manifest import Manifest
from .paths import PathIndex
from .sheets import Reading, Row, check_classes, match_rows, missing_note, one_label, read_sheet
from .tables import iter_csv
from .truth import read_truth

_HOW_TO_LABEL = "Run `fewlabel label`, or fill in the sheet that `fewlabel suggest -n 40 --out labels.csv` writes."


@dataclass
class GivenLabels:
    by_path: dict[str, str]
    """With `(none)` and `(unsure)`."""
    classes: list[str]
    given: np.ndarray
    """The class index of each pool row, or UNLABELLED, NO_CLASS or UNSURE."""
    notes: list[str]
    """Labels that were left out, and why."""
    missing: list[Row]
    """The labels whose image is not there."""

    def ordered(self, classes: list[str]) -> "GivenLabels":
        """With exactly these classes, in this order."""
        if others := set(self.classes).difference(classes):
            raise UserError(f"The labels have {_listed(others)}, but `classes` has {_listed(classes)}.")
        order = {name: index for index, name in enumerate(dict.fromkeys(classes))}
        numbers = np.array([order[name] for name in self.classes])
        given = np.where(self.given >= 0, numbers[self.given.clip(min=0)], self.given)
        return replace(self, classes=list(order), given=given)


def given_labels(
    pool: Manifest,
    labels: Mapping[Any, Any] | Path | str,
    *,
    skipped: Collection[str] = (),
    test: Mapping[str, str] | None = None,
    images: Path | None = None,
    per_class: int | None = None,
    seed: int = 0,
    named: Collection[str] = (),
    advice: str = "",
) -> GivenLabels:
    """Check labels, by path or in a sheet, against the pool; keep `per_class` of each if that is set.

    `test` is the test set's labels by path, `images` the folder that the pool's paths start from, and `advice` says
    how to get more labels. The `named` classes need no label.
    """
    check_names(named, "classes")
    known, test = [*pool.paths, *skipped], test or {}
    if isinstance(labels, Path | str):
        sheet = Path(labels).expanduser()
        reading, where = read_sheet(sheet, known, test, images), f" in {sheet.name}"
    else:
        reading, where = _read_mapping(labels, PathIndex(known, images), set(test).difference(known)), ""
    offered, missing = reading.labels, reading.missing
    notes = [f"{path} was skipped, so its label is unused." for path in offered if path not in pool.row_of]
    if missing:
        notes.append(missing_note(missing))
    readable = {path: offered[path] for path in pool.paths if path in offered}
    if not _classes(readable.values()) and (_classes(offered.values()) or not named):
        raise UserError(f"There are no labels{where} for any readable image. {advice}".strip())

    by_row = pool.row_labels(readable)
    notes += _conflicts(readable, pool, by_row)
    if per_class is not None:
        by_row = _draw(by_row, pool.names, per_class, seed)
    classes = sorted(_classes([*by_row.values(), *named]))
    if unused := set(named).difference(by_row.values()):  # Class folders, such as A and a, may differ by case.
        labelled = {name.casefold(): name for name in classes if name not in unused}.values()
        check_classes(dict.fromkeys(labelled, "a label") | dict.fromkeys(sorted(unused), "no label"), "classes")
    _check(
        classes, _classes([*readable.values(), *(row.label for row in missing)]), _classes(test.values()), notes, advice
    )

    number = {name: index for index, name in enumerate(classes)} | NOT_CLASSES
    given = np.full(len(pool.names), UNLABELLED, np.int64)
    given[list(by_row)] = [number[label] for label in by_row.values()]
    in_use = {path: label for path, label in readable.items() if pool.row_of[path] in by_row}
    return GivenLabels(in_use, classes, given, notes, missing)


def check_names(names: Collection[str], source: str) -> None:
    for name in names:
        if name.lower() in NOT_CLASSES:
            raise UserError(f"{source}: {name} is an answer that every project has, and not a class.")
        if not name or name != class_name(name):
            raise UserError(f"{source}: {name!r} is empty, or has stray spaces or decomposed accents. Type it again.")


def choose_labels(
    packed: Path,
    sheet: Path | None,
    per_class: int | None,
    seed: int,
    images: Path | None = None,
    named: Collection[str] = (),
) -> GivenLabels:
    """For a packed folder: the labels of the sheet, or else those that came with the images."""
    if sheet and not sheet.exists():
        raise UserError(f"The label sheet {sheet} does not exist. {_HOW_TO_LABEL}")
    pool = Manifest.read(packed / "pool.csv")
    return given_labels(
        pool,
        sheet or read_truth(packed, "pool"),
        skipped=nameable_paths(packed, pool)[len(pool.paths) :],
        test=read_truth(packed, "test"),
        images=images,
        per_class=per_class,
        seed=seed,
        named=named,
        advice=_HOW_TO_LABEL,
    )


def describe_classes(labels: Iterable[str]) -> str:
    """Such as `2 classes: cat 4, dog 3.`"""
    counts = Counter(labels)
    classes = sorted(_classes(counts))
    listed = ", ".join(f"{name} {counts[name]:,}" for name in classes[:100])
    more = f" and {len(classes) - 100:,} more" * (len(classes) > 100)
    others = "".join(f" {word}: {counts[word]:,}." for word in NOT_CLASSES if counts[word])
    return (f"{len(classes):,} class{'es' * (len(classes) > 1)}: {listed}{more}." if classes else "No labels.") + others


def _classes(labels: Iterable[str]) -> set[str]:
    return set(labels).difference(NOT_CLASSES, [""])


def _read_mapping(labels: Mapping[Any, Any], index: PathIndex, held_out: set[str]) -> Reading:
    rows = []
    for key, value in labels.items():
        values = list(value) if isinstance(value, set) else np.ravel(np.array(value, object)).tolist()
        values = [item for item in values if item is not None and item == item]  # pandas has NaN for no label.
        rows.append(Row(f"key {key}", str(key), one_label(values, str(key))))
    return match_rows(rows, index, "The labels", held_out)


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
    return {row: label for label, rows in drawn.items() for row in rows[: None if label in NOT_CLASSES else per_class]}


def _check(classes: list[str], offered: set[str], tested: set[str], notes: list[str], advice: str) -> None:
    if lost := offered.difference(classes):
        raise UserError(f"No usable label is left for {_listed(lost)}. Label another image. {' '.join(notes[:5])}")
    if len(classes) == 1:
        raise UserError(f"The only class is {classes[0]!r}, and at least two classes are needed. {advice}".strip())
    if unknown := tested.difference(classes):
        raise UserError(
            f"The test set has {_listed(unknown)}, but no pool image has that label. Label one, or take the "
            f"class out of the test set. The labels have {_listed(classes)}."
        )


def _listed(classes: Collection[str]) -> str:
    more = f" and {len(classes) - 20:,} more" if len(classes) > 20 else ""
    return f"the class{'es' * (len(classes) > 1)} {', '.join(map(repr, sorted(classes)[:20]))}{more}"
