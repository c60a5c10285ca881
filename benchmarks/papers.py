"""Either paper's table, beside its published figures. Run it again, and it carries on where it stopped."""

import math
import signal
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import paper_runs
import typer
from projects import settings

from fewlabel.networks.hardware import describe_device
from fewlabel.params import Params, load_params, preset
from fewlabel.storage.files import read_json, remove, value_digest, write_json

FIXMATCH = ["dymatch.thresholds=fixed", "dymatch.consistency=none", "dymatch.loss_weight=1"]
VARIANTS = {
    "lidam": {
        "lidam": [],
        **{f"k={k}": [f"k={k}"] for k in (100, 2000)},
        "circle": ["subset.split=circle"],
        "no-dam": ["dam.method=none"],
        "d-alone": ["dam.method=none"],
    },
    "dymatch": {
        "labels-only": ["dymatch.loss_weight=0"],
        "reference": FIXMATCH,
        "fixmatch": FIXMATCH,
        "no-thresholds": ["dymatch.thresholds=none"],
        "no-consistency": ["dymatch.consistency=none"],
        "after-classifier": ["dymatch.consistency=logits"],
        "dymatch": [],
    },
}
METHODS: dict[str, Callable[..., float]] = {
    "lidam": paper_runs.lidam,
    "d-alone": partial(paper_runs.lidam, labels_only=True),
    "dymatch": paper_runs.dymatch,
    "reference": paper_runs.reference,
}
"""A variant that has none takes its paper's."""
PRESETS = {"lidam": "paper", "dymatch": "dymatch-paper"}
PUBLISHED = {
    "lidam": {250: 80.8, 1000: 89.04, 4000: 92.52},
    "fixmatch": {40: 92.53, 250: 94.93, 4000: 95.74},
    "no-thresholds": {40: 89.42, 4000: 91.59},
    "no-consistency": {40: 91.84, 4000: 94.74},
    "after-classifier": {40: 93.69, 4000: 94.94},
    "dymatch": {40: 95.11, 250: 95.2, 4000: 96.04},
}
"""Test accuracy on CIFAR-10, by number of labels. All but LiDAM's are from DYMatch's tables 1, 6 and 7."""
FINAL = "final"


@dataclass
class Run:
    paper: str
    variant: str
    labels: int
    params: Params
    job: paper_runs.Job

    @property
    def folder(self) -> Path:
        name = f"{self.variant}-{self.labels}-{value_digest(self.params.model_dump())[:12]}"
        return self.job.folder / "runs" / name

    @property
    def curve(self) -> dict[str, float]:
        return read_json(file) if (file := self.folder / "curve.json").exists() else {}

    def finish(self) -> None:
        if FINAL not in self.curve:
            method = METHODS.get(self.variant, METHODS[self.paper])
            given, checkpoints = self.job.given(self.labels, self.params.seed), self.folder / "checkpoints"
            self._note(FINAL, method(self.job, given, self.params, checkpoints, self._note))
            remove(checkpoints)

    def _note(self, name: str, value: float) -> None:
        write_json(self.folder / "curve.json", self.curve | {name: value})


def main(
    paper: Literal["lidam", "dymatch"],
    work: Annotated[Path, typer.Option(help="Where images, features, checkpoints and results are kept.")],
    images: Annotated[str, typer.Option(help="A built-in set, or a folder with train/ and test/.")] = "cifar10",
    labels: Annotated[str, typer.Option(help="Numbers of labels, of all classes together.")] = "250,4000",
    variants: Annotated[str, typer.Option(help="Names, or all. By default, the paper's whole method.")] = "",
    seeds: int = 3,
    minutes: Annotated[float | None, typer.Option(help="Stop after this long, and print what there is.")] = None,
    changes: Annotated[list[str] | None, typer.Option("-S", help="A key=value of params.yaml.")] = None,
) -> None:
    names = list(VARIANTS[paper]) if variants == "all" else (variants or paper).split(",")
    if unknown := set(names) - set(VARIANTS[paper]):
        raise typer.BadParameter(f"{min(unknown)} is not one of {', '.join(VARIANTS[paper])}.")
    job = paper_runs.Job(images, work)
    rows = []
    for count, name in product(map(int, labels.split(",")), names):
        weight = {"dymatch": {"loss_weight": 3 if count <= 4 * len(job.classes) else 2}}  # As DYMatch's paper sets it.
        layers: list[dict[str, Any]] = [
            preset(PRESETS[paper]),
            weight,
            settings([*(changes or []), *VARIANTS[paper][name]]),
        ]
        rows.append([Run(paper, name, count, load_params(*layers, {"seed": seed}), job) for seed in range(seeds)])
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        signal.alarm(math.ceil(60 * (minutes or 0)))
        for seed, row in product(range(seeds), rows):  # Every row gets a figure before any gets a second.
            row[seed].finish()
    signal.alarm(0)
    print(f"On {describe_device()}.\n\n| Variant | Labels | Published, CIFAR-10 | Ours | Finished | On the way |")
    print("|---" * 6 + "|")
    for row in rows:
        print(_line(row))


def _line(row: list[Run]) -> str:
    points: dict[str, list[float]] = {}
    for run in row:
        for name, value in run.curve.items():
            points.setdefault(name, []).append(100 * value)
    finals, first = points.pop(FINAL, []), row[0]
    spread = f" ± {np.std(finals, ddof=1):.1f}" if len(finals) > 1 else ""
    ours = f"{np.mean(finals):.1f}{spread}" if finals else "not finished"
    way = "; ".join(
        f"{name}: {np.mean(values):.1f}" + f" (of {len(values)})" * (len(values) < len(row))
        for name, values in points.items()
    )
    published = PUBLISHED.get(first.variant, {}).get(first.labels, "")
    return f"| {first.variant} | {first.labels:,} | {published} | {ours} | {len(finals)} of {len(row)} | {way} |"


if __name__ == "__main__":
    typer.run(main)
