"""`fewlabel sort`: the pool as class folders."""

from collections import Counter
from pathlib import Path

import numpy as np

from fewlabel.errors import UserError
from fewlabel.inputs.answers import UNSURE_WORD
from fewlabel.inputs.builtin import built_in
from fewlabel.inputs.manifest import Manifest
from fewlabel.inputs.scale import read_scale
from fewlabel.inputs.sources import GivenImages
from fewlabel.inputs.tables import iter_csv
from fewlabel.review.class_folders import DOUBTFUL, UNKNOWN
from fewlabel.review.sorting import MANIFEST, Labelled, sort_images
from fewlabel.storage.files import file_digest, read_json

from ..project.checking import project_guesses, read_check
from ..project.freshness import check_fresh
from ..project.layout import Project
from ..project.record import RECORD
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
    rows, unsure = Manifest.read(packed / "pool.csv").row_of, _unsure(project)
    labelled = [
        Labelled(
            line["path"],
            rows[line["path"]],
            UNSURE_WORD if unsure[rows[line["path"]]] else line["label"],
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
    check_fresh(project)
    file, record = project.root / PREDICTIONS, read_json(project.data / "report" / RECORD)
    if not file.exists() or file_digest(file) != record["outputs"][PREDICTIONS]:
        raise UserError(f"{PREDICTIONS} was altered. Put corrections in the label sheet, and run `dvc repro`.")


def _unsure(project: Project) -> np.ndarray:
    """Whether a person could not judge each image, in the label sheet or in a check."""
    check = read_check(project)
    return project_guesses(project).answered(check.answers if check else {}).unsure
