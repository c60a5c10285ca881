"""`fewlabel suggest`: the images most worth labelling, as a sheet and a page."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from fewlabel.errors import UserError
from fewlabel.features.views import Features
from fewlabel.inputs.labels import choose_labels, describe_classes, nameable_paths
from fewlabel.inputs.manifest import Manifest
from fewlabel.inputs.truth import read_truth
from fewlabel.matching.matched import Matched
from fewlabel.review.labelling import MOST_PICTURES, Sheet, page_beside, write_page
from fewlabel.review.suggest import pick_helpful, pick_typical
from fewlabel.storage.arrays import mapped

from ..project.draws import labels_per_class
from ..project.layout import Project
from ..project.params_file import change_params
from ..project.safekeeping import keep_safe


def suggest(count: int, out: Path) -> None:
    project, out = Project.here(), out.resolve()
    packed = project.data / "ingest"
    if count > MOST_PICTURES:
        raise UserError(f"-n is {count:,}, but the limit for one round is {MOST_PICTURES:,}.")
    project.check_apart("--out", out)
    page = page_beside(out)

    _repro(project, "ingest")  # First and alone, so that a faulty sheet is refused before the long stages.
    pool = Manifest.read(packed / "pool.csv")
    sheet = _take_over(project, pool, out)
    taken = np.array(sorted({pool.row_of[path] for path, _ in sheet.rows if path in pool.row_of}), np.int64)
    rows = _pick(project, out, count, taken) if len(taken) < len(pool.names) else []

    # Read again, because the stages take long enough for the user to have saved more labels.
    keep_safe(project, str(out))
    sheet = _read(project, pool, out).asking([pool.names[row] for row in rows])
    _write(project, sheet, out)
    if len(rows) < count:
        print(f"Every other image is labelled, or already has a row in {out.name}.")
    print(f"Added {len(rows):,} images to {out}, which has {len(sheet.labels):,} labels.")
    if any(path in pool.row_of for path in sheet.waiting):
        write_page(out, sheet, pool, mapped(packed / "pool.npy"))
        print(f"Fill in its label column, or open {page} and save the sheet from there. Then run `dvc repro`.")
    else:
        page.unlink(missing_ok=True)  # To save from an earlier round's page would lose labels.


def _pick(project: Project, out: Path, count: int, taken: np.ndarray) -> list[int]:
    params = project.params()
    try:
        choose_labels(project.data / "ingest", out, None, params.seed, project.locate(params.ingest.images))
    except UserError:  # No labels, a single class, or a test class without a label.
        print("The labels are too few to learn from, so the picks will be typical, diverse images.", flush=True)
        _repro(project, "extract")
        return pick_typical(Features.load(project.data / "extract" / "pool"), count, taken, params.seed).tolist()
    _repro(project, "match")
    logits = Matched.load(project.data / "match" / "matched.safetensors").logits
    embedding = mapped(project.data / "dam" / "embedding.npy")
    given = np.load(project.data / "labels" / "given.npy")
    return pick_helpful(embedding, logits, given, count, taken, params.seed).tolist()


def _take_over(project: Project, pool: Manifest, out: Path) -> Sheet:
    """Make `out` the project's label sheet, with every label that either had."""
    if not out.exists():  # It may have been the project's sheet before the user went back.
        keep_safe(project, str(out))
    params, sheet = project.params().labels, _read(project, pool, out)
    current = project.locate(params.sheet).resolve() if params.sheet else None
    if current != out:
        source = params.sheet or "the images' own classes"
        old = _read(project, pool, current) if current else Sheet(_own_labels(project), [])
        if not current and len(old.labels) == len(pool.paths):
            raise UserError(
                f"Every image has a label of its own. {describe_classes(old.labels.values())} "
                "If these are not your classes, set ingest.folders to none in params.yaml."
            )
        sheet = sheet.adding(old, source)
        _write(project, sheet, out)
        root = project.root.resolve()
        changes = {"sheet": (out.relative_to(root) if out.is_relative_to(root) else out).as_posix()}
        if not current:  # Any draw is now in the sheet. To draw again would drop new labels.
            changes["per_class"] = "auto"
        change_params(project.root / "params.yaml", {"labels": changes})
        print(
            f"params.yaml: labels.sheet is now {changes['sheet']}, with all {len(old.labels):,} labels from {source}."
        )
    if current and isinstance(params.per_class, int):
        print(f"labels.per_class keeps only {params.per_class} labels of each class. Set it to auto to use them all.")
    return sheet


def _own_labels(project: Project) -> dict[str, str]:
    """The labels that came with the images, less those that a benchmark hides."""
    params, packed = project.params(), project.data / "ingest"
    per_class = labels_per_class(project, params, from_sheet=False)
    labels = read_truth(packed, "pool")
    return choose_labels(packed, None, per_class, params.seed).by_path if labels and per_class else labels


def _read(project: Project, pool: Manifest, file: Path) -> Sheet:
    packed = project.data / "ingest"
    images = project.locate(project.params().ingest.images)
    return Sheet.read(file, nameable_paths(packed, pool), read_truth(packed, "test"), images)


def _write(project: Project, sheet: Sheet, out: Path) -> None:
    if backup := sheet.write(out):
        print(f"{out.name} held more than paths and labels, so the original is kept as {backup.name}.")
    keep_safe(project, str(out))


def _repro(project: Project, stage: str) -> None:
    sys.stdout.flush()
    # The stages call `fewlabel`, which is not on the PATH if its environment is not activated.
    env = os.environ | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])}
    if subprocess.run([sys.executable, "-m", "dvc", "repro", stage], cwd=project.root, env=env, check=False).returncode:
        raise UserError(f"`dvc repro {stage}` failed; the cause is printed above.")
