"""A project's check: the sheet that `report.check` names, and beside it the predictions that it was drawn for."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from filelock import FileLock
from safetensors import SafetensorError

from fewlabel.checking.guesses import Guesses
from fewlabel.checking.record import CheckRecord
from fewlabel.errors import UserError
from fewlabel.inputs.manifest import Manifest
from fewlabel.inputs.sheets import one_label
from fewlabel.model.answers import Answers
from fewlabel.review.predictions import pool_guesses
from fewlabel.review.sheet import Sheet
from fewlabel.storage.files import read_json

from .freshness import check_fresh
from .layout import Project, drawn_beside
from .params_file import change_params
from .safekeeping import keep_check_safe

DEFAULT_SHEET = "check.csv"


def project_guesses(project: Project) -> Guesses:
    """The pipeline's predictions, before a check's answers correct them."""
    data = project.data
    names, answers = Manifest.read(data / "ingest" / "pool.csv").names, data / "dymatch" / "pool.safetensors"
    classes, given = read_json(data / "labels" / "classes.json"), np.load(data / "labels" / "given.npy")
    return pool_guesses(names, classes, Answers.load(answers), given)


def read_check(project: Project) -> CheckRecord | None:
    """With its `paths`, those `waiting`, the `answers`, and the `verdict`. None if there has been no check."""
    name = project.params().report.check
    return _read(project, name)[0] if name else None


def draw_check(project: Project, count: int, out: Path | None = None) -> CheckRecord:
    """Leave `count` images to answer. The check goes on while the predictions stay; every answer is kept."""
    check_fresh(project, through="dymatch")
    with _lock(project):
        current = project.params().report.check
        name = _checked_name(project, out or project.locate(current or DEFAULT_SHEET))
        last, sheet = None, Sheet({}, [])
        for source in dict.fromkeys(filter(None, (current, name))):
            keep_check_safe(project, source)
            if project.locate(source).exists():
                found, own = _read(project, source)
                sheet = own.adding(sheet, str(current))
                last = replace(last or found, answers=sheet.labels)
        record = CheckRecord.asking(project_guesses(project), count, last)
        sheet = replace(sheet, waiting=record.waiting)
        record.save(project.locate(drawn_beside(name)))
        _write(project, name, sheet)
        if name != current:
            change_params(project.root / "params.yaml", {"report": {"check": name}})
    return record


def answer_check(project: Project, answers: Mapping[str, str]) -> CheckRecord:
    """Put answers in the check's sheet. An empty one takes an answer back."""
    with _lock(project):
        if not (name := project.params().report.check):
            raise UserError("There is no check to answer. Start one with `fewlabel check`.")
        keep_check_safe(project, name)
        record, sheet = _read(project, name)
        if lacking := set(answers).difference(record.guesses.paths, sheet.labels):
            raise UserError(f"{min(lacking)} is not an image of the check.")
        kept = replace(sheet, labels={path: word for path, word in sheet.labels.items() if path not in answers})
        words = {path: word for path, answer in answers.items() if (word := one_label([answer], path))}
        sheet = kept.adding(Sheet(words, []), "the new answers")
        record = replace(record, answers=sheet.labels)
        _write(project, name, replace(sheet, waiting=record.waiting))
    return record


def _checked_name(project: Project, out: Path) -> str:
    """As params.yaml has it."""
    out, root, params = out.resolve(), project.root.resolve(), project.params()
    project.check_apart("--out", out)
    if out.suffix.lower() != ".csv":
        raise UserError(f"--out is {out.name}, but should end in .csv.")
    if out in [project.locate(name).resolve() for name in (params.labels.sheet, params.report.truth) if name]:
        raise UserError(f"{out.name} holds labels. A check needs a sheet of its own: choose another --out.")
    return (out.relative_to(root) if out.is_relative_to(root) else out).as_posix()


def _read(project: Project, name: str) -> tuple[CheckRecord, Sheet]:
    file, drawn = project.locate(name), project.locate(drawn_beside(name))
    try:
        record = CheckRecord.load(drawn)
    except (FileNotFoundError, SafetensorError):
        raise UserError(
            f"{name} is not the sheet of a check: {drawn.name} is missing or damaged, so nothing shows that its rows "
            "were drawn at random. Start a check in a new sheet, with report.check set to null."
        ) from None
    pool = Manifest.read(project.data / "ingest" / "pool.csv")
    known = list(dict.fromkeys([*pool.paths, *record.guesses.paths]))
    sheet = Sheet.read(file, known, images=project.locate(project.params().ingest.images))
    return replace(record, answers=sheet.labels), sheet


def _write(project: Project, name: str, sheet: Sheet) -> None:
    if backup := sheet.write(project.locate(name)):
        print(f"{name} held more than paths and labels, so the original is kept as {backup.name}.")
    keep_check_safe(project, name)


def _lock(project: Project) -> FileLock:
    return FileLock(project.side / "locks" / "check")
