"""`fewlabel suggest`: the images most worth labelling, as rows of the sheet."""

from functools import partial
from pathlib import Path

import numpy as np

from fewlabel.errors import UserError
from fewlabel.features.views import Features
from fewlabel.inputs.labels import choose_labels
from fewlabel.inputs.manifest import Manifest
from fewlabel.matching.matched import Matched
from fewlabel.review.suggest import pick_helpful, pick_typical
from fewlabel.review.summary import expectation
from fewlabel.storage.arrays import mapped

from ..project.checking import read_check
from ..project.layout import Project
from ..project.programs import repro
from ..project.safekeeping import keep_safe
from ..project.sheet import own_labels, read_pool_sheet, take_over, write_sheet

MOST_PICKS = 2000


def suggest(count: int, out: Path) -> None:
    project, out = Project.here(), out.resolve()
    packed = project.data / "ingest"
    if count > MOST_PICKS:
        raise UserError(f"-n is {count:,}, but the limit for one round is {MOST_PICKS:,}.")
    project.check_apart("--out", out)
    if out.suffix.lower() != ".csv":
        raise UserError(f"--out is {out.name}, but should end in .csv. The project's labels will be copied into it.")

    repro(project, "ingest")  # First and alone, so that a faulty sheet is refused before the long stages.
    pool = Manifest.read(packed / "pool.csv")
    sheet = take_over(project, out, partial(read_pool_sheet, project, pool), partial(own_labels, project, pool))
    asked = [*(path for path, _ in sheet.rows), *(check.answers if (check := read_check(project)) else ())]
    taken = np.array(sorted({pool.row_of[path] for path in asked if path in pool.row_of}), np.int64)
    rows = _pick(project, out, count, taken) if len(taken) < len(pool.names) else []

    # Read again, because the stages take long enough for the user to have saved more labels.
    keep_safe(project, str(out))
    sheet = read_pool_sheet(project, pool, out).asking([pool.names[row] for row in rows])
    write_sheet(project, sheet, out)
    if len(rows) < count:
        print(f"Every other image is labelled, or already has a row in {out.name}.")
    print(f"Added {len(rows):,} images to {out}, which has {len(sheet.labels):,} labels.")
    if any(path in pool.row_of for path in sheet.waiting):
        print("Fill in its label column, or answer them in `fewlabel label`. Then run `dvc repro`.")


def _pick(project: Project, out: Path, count: int, taken: np.ndarray) -> list[int]:
    params = project.params()
    try:
        found = choose_labels(project.data / "ingest", out, None, params.seed, project.locate(params.ingest.images))
        enough = bool(params.look.model) or set(params.labels.classes or ()) <= set(found.classes)
    except UserError:  # No labels, a single class, or a test class without a label.
        enough = False
    if not enough:
        print("The labels are too few to learn from, so the picks will be typical, diverse images.", flush=True)
        repro(project, "extract")
        return pick_typical(Features.load(project.data / "extract" / "pool"), count, taken, params.seed).tolist()
    repro(project, "match")
    matched = Matched.load(project.data / "match" / "matched.safetensors")
    embedding = mapped(project.data / "dam" / "embedding.npy")
    given = np.load(project.data / "labels" / "given.npy")
    _, headline, notes = expectation(matched.estimate, int((given >= 0).sum()))
    print(headline, *notes)
    return pick_helpful(embedding, matched.logits, given, count, taken, params.seed).tolist()
