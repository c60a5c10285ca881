"""The tables of docs/accuracy.md, scored on each pool's unlabelled images after `match`.

A set is a folder with pool/ and pool-truth.csv. Each image is embedded once, and then comes from the cache.
"""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import numpy as np
import trials
import typer
from labelled_sets import LabelledSet

TABLES: dict[str, tuple[Callable[[LabelledSet, int], dict[str, float]], int]] = {
    "accuracy": (trials.accuracy, 3),
    "unknown": (trials.unknown_images, 2),
    "rare": (trials.rare_classes, 3),
    "trust": (trials.trust, 3),
    "names": (trials.names, 1),
    "suggest": (trials.labels_needed, 1),
    "labels": (trials.other_numbers_of_labels, 2),
}
"""Each with its usual number of draws."""


def main(
    sets: list[Path],
    cache: Annotated[Path, typer.Option(help="Where each image's features are kept.")],
    tables: Annotated[str, typer.Option(help=f"Any of {', '.join(TABLES)}.")] = ",".join(TABLES),
    draws: int | None = None,
) -> None:
    loaded = [LabelledSet.load(path, cache) for path in sets]
    for each, other in zip(loaded, loaded[1:] + loaded[:1], strict=True):
        each.strangers = other
    for table in tables.split(","):
        figures: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        trial, usual = TABLES[table]
        for each in loaded:
            for draw in range(draws or usual):
                for row, value in trial(each, draw).items():
                    figures[row][each.name].append(value)
        print(
            f"\n| {table} | {' | '.join(each.name for each in loaded)} | Mean | Median |\n|{'---|' * (len(sets) + 3)}"
        )
        for row, by_set in figures.items():
            cells = [f"{np.mean(v):.1f} ± {np.std(v):.1f}" if (v := by_set.get(each.name)) else "" for each in loaded]
            mean, median = np.mean([np.mean(v) for v in by_set.values()]), np.median(np.concatenate([*by_set.values()]))
            print(f"| {row} | {' | '.join(cells)} | {mean:.1f} | {median:.1f} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
