"""`fewlabel check`: a random sample to answer blind, and its answers as labels."""

from functools import partial
from pathlib import Path

from fewlabel.errors import UserError
from fewlabel.inputs.manifest import Manifest
from fewlabel.review.sheet import Sheet

from ..project.checking import draw_check, read_check
from ..project.layout import Project
from ..project.params_file import change_params
from ..project.safekeeping import keep_check_safe, keep_safe
from ..project.sheet import own_labels, read_pool_sheet, take_over, write_sheet


def check(count: int, out: Path | None, error: float | None) -> None:
    project = Project.here()
    if error is not None and not 0 < error < 1:
        raise UserError(f"--error is {error:g}, but should lie between 0 and 1, such as 0.05 for 5%.")
    record = draw_check(project, count, out)
    if error is not None:
        change_params(project.root / "params.yaml", {"report": {"error": error}})
    sheet, waiting = project.params().report.check, len(record.waiting)
    if answered := len(record.paths) - waiting:
        print(f"The check goes on from its {answered:,} answers.")
    elif record.answers:
        print(f"The predictions have changed, so this is a new check. The {len(record.answers):,} answers are kept.")
    if not waiting:
        print("Every guessed image has an answer. Run `dvc repro` for the verdict.")
        return
    print(
        f"{sheet} has {waiting:,} random images to answer, in order and without looking at the predictions.\n"
        "Fill in its label column with a class, (none) or (unsure), or use `fewlabel label`. Then run `dvc repro`."
    )


def join_labels() -> None:
    project = Project.here()
    params = project.params()
    keep_safe(project, params.labels.sheet)
    keep_check_safe(project, params.report.check)
    if not (record := read_check(project)) or not record.answers:
        raise UserError("There are no answers to add. `fewlabel check` draws a sample to answer.")
    pool, name = Manifest.read(project.data / "ingest" / "pool.csv"), params.labels.sheet or ""
    out = project.locate(name if name.lower().endswith(".csv") else "labels.csv").resolve()
    sheet = take_over(project, out, partial(read_pool_sheet, project, pool), partial(own_labels, project, pool))
    labelled = {pool.row_of.get(path) for path in sheet.labels} | {None}
    new = {path: word for path, word in record.answers.items() if pool.row_of.get(path) not in labelled}
    spelling = {label.casefold(): label for label in sheet.labels.values()}
    new = {path: spelling.get(word.casefold(), word) for path, word in new.items()}
    write_sheet(project, sheet.adding(Sheet(new, []), "the check"), out)
    print(f"Added {len(new):,} answers to {out.name}. Run `dvc repro`; its new predictions need a check of their own.")
