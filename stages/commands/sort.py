"""`fewlabel sort`: the pool as class folders."""

from collections import Counter
from pathlib import Path

from fewlabel.errors import UserError
from fewlabel.inputs.builtin import built_in
from fewlabel.inputs.manifest import Manifest
from fewlabel.inputs.scale import read_scale
from fewlabel.inputs.sources import GivenImages
from fewlabel.inputs.tables import iter_csv
from fewlabel.review.class_folders import DOUBTFUL, UNKNOWN
from fewlabel.review.sorting import MANIFEST, Labelled, sort_images
from fewlabel.storage.files import file_digest, read_json

from ..project.fingerprints import changed_files
from ..project.layout import STAGES, Project
from ..project.record import RECORD, causes
from .destinations import check_destination

PREDICTIONS = "data/report/predictions.csv"


def sort(to: Path, min_confidence: float, val: float) -> None:
    counts = sort_project(Project.here(), to, min_confidence, val)
    for part, folder in {"train": "train", "val": "val", "unknown": UNKNOWN, "doubtful": DOUBTFUL}.items():
        if counts[part]:
            print(f"{counts[part]:>9,} images in {to / folder}")
    print(f"{to / MANIFEST} says which labels were given and which are guesses.")


def sort_project(project: Project, to: Path, min_confidence: float = 0, val: float = 0) -> Counter[str]:
    """How many images went to train, val, unknown and doubtful."""
    check_destination("--to", to, model=project.root)
    _check_fresh(project)
    params, packed = project.params(), project.data / "ingest"
    rows = Manifest.read(packed / "pool.csv").row_of
    labelled = [
        Labelled(
            line["path"],
            rows[line["path"]],
            line["label"],
            float(line["confidence"]),
            unknown=line["unknown"] == "true",
            given=line["given"] == "true",
        )
        for line in iter_csv(project.root / PREDICTIONS)
    ]
    images = project.locate(params.ingest.images)
    items = GivenImages(images) if images.exists() else built_in(params.ingest.images, project.side / "downloads")
    return sort_images(labelled, items, to, min_confidence, val, params.seed, read_scale(packed))


def _check_fresh(project: Project) -> None:
    """An upgrade of fewlabel alone leaves the predictions true to the images and labels."""
    if not all((project.data / stage / RECORD).exists() for stage in STAGES):
        raise UserError("There are no finished predictions to sort by. Run `dvc repro` first.")
    params = project.params()
    for stage in STAGES:
        record, now = read_json(project.data / stage / RECORD), causes(project, params, stage)
        differing = [key for kind in ("params", "inputs") for key in _differing(record[kind], now[kind])]
        if changed := changed_files(project, params, stage) or differing:
            raise UserError(f"The predictions are stale: {changed[0]} has changed. Run `dvc repro` first.")
    file = project.root / PREDICTIONS
    if not file.exists() or file_digest(file) != record["outputs"][PREDICTIONS]:
        raise UserError(f"{PREDICTIONS} was altered. Put corrections in the label sheet, and run `dvc repro`.")


def _differing(recorded: dict, now: dict, prefix: str = "") -> list[str]:
    """Of what was recorded: a parameter that an upgrade added played no part."""
    keys = []
    for key, value in recorded.items():
        if isinstance(value, dict) and isinstance(now.get(key), dict):
            keys += _differing(value, now[key], f"{prefix}{key}.")
        elif value != now.get(key):
            keys.append(prefix + key)
    return keys
