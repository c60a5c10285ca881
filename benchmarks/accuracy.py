"""Test accuracy of fewlabel, its ablations and three scikit-learn peers, on the same features and labels.

A set is a folder with pool/, test/<class>/, labels-0.csv, labels-1.csv, ... and pool-truth.csv.
Each result is kept in the work folder, so a stopped run carries on.
"""

import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import torch
import typer
from projects import branch, configure, run_stages, settings
from sets import draw_sheet, with_fewer_classes
from sklearn.linear_model import LogisticRegression
from sklearn.semi_supervised import LabelSpreading, SelfTrainingClassifier

from fewlabel.features.views import OBJECT, Features, unit
from fewlabel.inputs.truth import scored_rows
from fewlabel.model.answers import answer
from fewlabel.model.folder import load_parts, load_tower
from fewlabel.params import overlay, preset
from fewlabel.review.scores import calibration_error
from fewlabel.stages.project.layout import STAGES
from fewlabel.storage.files import read_json, value_digest, write_json
from fewlabel.storage.pixels import read_pixels

FROZEN = "dymatch.steps=0"
VARIANTS: dict[str, dict[str, Any]] = {
    "default": {},
    **{name: preset(name) for name in ("fast", "best", "paper", "dymatch-paper")},
    "paper-frozen": preset("paper"),
    "fixmatch": preset("dymatch-paper"),
    "no-dymatch": settings([FROZEN]),
    "no-domains": settings([FROZEN, "dam.method=none"]),
    "no-match": settings([FROZEN, "match.method=probe"]),
    "no-views": settings([FROZEN, "extract.views=false"]),
    "no-int8": settings([FROZEN, "extract.int8=false"]),
    "one-cluster": settings([FROZEN, "cluster.count=1", "k=1000000"]),
    "cluster-per-class": settings([FROZEN, "cluster.count=classes"]),
    **{f"k={k}": settings([FROZEN, f"k={k}"]) for k in (1, 5, 500)},
    "lidam": settings([FROZEN, "k=500", "cluster.count=classes", "dam.method=adversarial", "match.method=lidam"]),
}
overlay(
    VARIANTS["fixmatch"], settings(["dymatch.thresholds=fixed", "dymatch.consistency=none", "dymatch.loss_weight=1"])
)
# What two cores can run of `paper`: each of its three networks is a head on the cached features.
for stage in ("dam", "match"):
    del VARIANTS["paper-frozen"][stage]["training"]
VARIANTS["paper-frozen"]["dymatch"] |= {"network": "features", "steps": 1000}
PEERS = {
    "probe": lambda: LogisticRegression(C=100, max_iter=1000),
    "spreading": lambda: LabelSpreading("knn", n_neighbors=10, alpha=0.9),
    "self-training": lambda: SelfTrainingClassifier(PEERS["probe"](), threshold=0.8),
}


def main(
    sets: list[Path],
    work: Annotated[Path, typer.Option(help="Where projects and results are kept.")],
    variants: Annotated[str, typer.Option(help=f"Any of peers, probe, {', '.join(VARIANTS)}.")] = "peers,default",
    labels: Annotated[
        str, typer.Option(help="Any of: sheets (the set's own), a number per class, unequal.")
    ] = "sheets",
    draws: int = 3,
    classes: Annotated[int | None, typer.Option(help="Keep only this many of each set's classes.")] = None,
    jobs: Annotated[int, typer.Option(help="Runs at a time. Times mean something only at 1.")] = 1,
    param: Annotated[list[str] | None, typer.Option("-S", help="A param for every run, as key=value.")] = None,
) -> None:
    changes = settings(param or [])
    work = work.resolve() / value_digest([changes, classes])[:8]
    sets, names = [path.resolve() for path in sets], variants.replace("peers", ",".join(PEERS)).split(",")
    if classes:
        sets = [with_fewer_classes(path, classes, work / "sets" / path.name) for path in sets]
    runs = [(path, kind, draw) for path in sets for kind in labels.split(",") for draw in range(draws)]
    first = VARIANTS.get(names[0], {})
    with ProcessPoolExecutor(jobs, get_context("spawn")) as pool:
        list(pool.map(partial(prepare, work=work, variant=first, changes=changes), sets))
        results = list(pool.map(partial(score, names=names, work=work, changes=changes), *zip(*runs, strict=True)))
    for figure, scale in (("accuracy", 100), ("calibration_error", 100), ("seconds", 1)):
        print(f"\n| {figure} | {' | '.join(path.name for path in sets)} |\n|{'---|' * (len(sets) + 1)}")
        for kind in labels.split(","):
            for name in (name for name in names if figure in results[0][name]):
                table = [
                    [r[name][figure] for run, r in zip(runs, results, strict=True) if run[:2] == (path, kind)]
                    for path in sets
                ]
                cells = " | ".join(f"{scale * np.mean(row):.1f} ± {scale * np.std(row):.1f}" for row in table)
                print(f"| {name}{'' if kind == 'sheets' else f', {kind} labels'} | {cells} |")


def images(path: Path) -> dict[str, Any]:
    return {"ingest": {"images": str(path / "pool"), "test": str(path / "test")}}


def prepare(path: Path, work: Path, variant: dict[str, Any], changes: dict[str, Any]) -> None:
    """What all draws share. `cluster` needs labels, but only for the names of the classes."""
    root = work / path.name / "features"
    sheet = {"labels": {"sheet": str(draw_sheet(path, "1", 0, root / "labels.csv"))}}
    configure(root, variant, changes, images(path), sheet)
    run_stages(root, STAGES[:4])
    torch.cuda.empty_cache()


def score(path: Path, kind: str, draw: int, names: list[str], work: Path, changes: dict[str, Any]) -> dict[str, Any]:
    root, results = work / path.name / f"{kind}-{draw}", {}
    branch(work / path.name / "features", root)
    sheet = path / f"labels-{draw}.csv" if kind == "sheets" else draw_sheet(path, kind, draw, root / "labels.csv")
    job = images(path) | {"labels": {"sheet": str(sheet)}}
    for name in names:
        kept = root / "results" / f"{name}.json"
        if not kept.exists():
            configure(root, VARIANTS.get(name, {}), changes, job, {"seed": draw})
            if name in PEERS:
                run_stages(root, STAGES[:3])
                write_json(kept, {"accuracy": peer_accuracy(name, root / "data")})
            else:
                seconds = run_stages(root, STAGES[:-1])
                write_json(kept, model_scores(root / "data") | {"seconds": seconds})
            torch.cuda.empty_cache()  # Other runs share the GPU.
        results[name] = read_json(kept)
    return results


def hidden_truth(data: Path) -> tuple[np.ndarray, np.ndarray]:
    rows, names = scored_rows(data / "ingest", "test")
    return rows, np.searchsorted(read_json(data / "labels" / "classes.json"), names)


def model_scores(data: Path) -> dict[str, float]:
    """What `report` would give, without the time that its page takes."""
    features, (rows, truth) = Features.load(data / "extract" / "test"), hidden_truth(data)
    _, adaptor, head, second = load_parts(data / "dymatch" / "model")
    tower = load_tower(data / "dymatch" / "model", adaptor)
    answers = answer(adaptor, head, second, features, read_pixels(data / "ingest", "test"), tower).answers
    right = answers.probabilities[rows].argmax(axis=1) == truth
    error = calibration_error(answers.probabilities[rows].max(axis=1), right)
    return {"accuracy": float(right.mean()), "calibration_error": error}


def peer_accuracy(name: str, data: Path) -> float:
    pool, test = (unit(np.array(Features.load(data / "extract" / split).view(OBJECT))) for split in ("pool", "test"))
    given, (rows, truth) = np.load(data / "labels" / "given.npy"), hidden_truth(data)
    used = given >= (0 if name == "probe" else -1)
    with warnings.catch_warnings(action="ignore"):  # That spreading stops at its default iteration limit.
        return float(np.mean(PEERS[name]().fit(pool[used], given[used]).predict(test[rows]) == truth))


if __name__ == "__main__":
    typer.run(main)
