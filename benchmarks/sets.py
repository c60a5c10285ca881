"""Other jobs from a benchmark set: other labels, or fewer classes."""

import shutil
from pathlib import Path

import numpy as np

from fewlabel.inputs.tables import read_csv, write_csv
from fewlabel.storage.files import replacing


def paths_by_class(path: Path) -> dict[str, list[str]]:
    by_class: dict[str, list[str]] = {}
    for line in read_csv(path / "pool-truth.csv"):
        by_class.setdefault(line["label"], []).append(line["path"])
    return dict(sorted(by_class.items()))


def draw_sheet(path: Path, kind: str, draw: int, sheet: Path) -> Path:
    """`kind` labels for each class, or 1 to 16 if it is `unequal`. At least a fifth of a class stays unlabelled."""
    random, rows = np.random.default_rng(draw), []
    for label, paths in paths_by_class(path).items():
        order = random.permutation(paths)[: int(0.8 * len(paths))].tolist()
        rows += [(name, label) for name in order[: 2 ** random.integers(5) if kind == "unequal" else int(kind)]]
    write_csv(sheet, ("path", "label"), rows)
    return sheet


def with_fewer_classes(path: Path, count: int, copy: Path) -> Path:
    """A copy of the set with `count` of its classes, picked at random but the same each time."""
    by_class = paths_by_class(path)
    kept = np.random.default_rng(0).choice(list(by_class), count, replace=False).tolist()
    if not copy.exists():
        with replacing(copy) as draft:
            for label in kept:
                shutil.copytree(path / "test" / label, draft / "test" / label)
                for name in by_class[label]:
                    (draft / "pool" / name).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(path / "pool" / name, draft / "pool" / name)
            for sheet in path.glob("*.csv"):
                rows = ((line["path"], line["label"]) for line in read_csv(sheet) if line["label"] in kept)
                write_csv(draft / sheet.name, ("path", "label"), rows)
    return copy
