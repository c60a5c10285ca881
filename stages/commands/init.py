"""`fewlabel init`: a project in which `dvc repro` and `dvc exp run` work at once."""

import csv
import logging
import shutil
from pathlib import Path
from typing import Any

from dvc.repo import Repo

from fewlabel.errors import UserError
from fewlabel.inputs.builtin import BUILT_IN
from fewlabel.inputs.labels import check_names
from fewlabel.inputs.layout import class_name
from fewlabel.inputs.sheets import check_classes
from fewlabel.params import load_params, preset, template
from fewlabel.review.sheet import Sheet

from ..project.git import Git, ignore, lend_author
from ..project.layout import STAGES, Project
from ..project.params_file import change_params
from ..project.safekeeping import keep_safe
from ..project.sheet import write_sheet
from ..project.untracking import USED
from .survey import survey

TEMPLATES = ("dvc.yaml", "params.yaml")


def init(
    folder: Path,
    images: Path | None,
    labels: Path | None,
    test: Path | None,
    preset_name: str | None,
    folders: str | None = None,
    classes: str | None = None,
) -> None:
    folder = folder.resolve()
    changes = preset(preset_name) if preset_name else {}
    built_in = images is not None and str(images) in BUILT_IN and not images.exists()
    files = {"--images": None if built_in else images, "--labels": labels, "--test": test}
    _check(folder, {option: path for option, path in files.items() if path}, own_images=bool(images))

    ingest: dict[str, Any] = {"images": str(images) if built_in else _named(images, folder)} if images else {}
    changes["ingest"] = ingest | ({"test": _named(test, folder)} if test else {})
    if classes is not None:
        changes.setdefault("labels", {})["classes"] = _class_names(classes)
    if folders:
        load_params({"ingest": {"folders": folders}})
    found = survey(images, labels, test, folders) if images and not built_in else None
    needs_labels = found is not None and not found.has_labels
    sheet = _named(labels, folder) if labels else "labels.csv" if needs_labels else None
    if found:
        changes["ingest"]["folders"] = found.folders
    if sheet:
        changes.setdefault("labels", {})["sheet"] = sheet

    folder.mkdir(parents=True, exist_ok=True)
    for name in TEMPLATES:
        shutil.copyfile(template(name), folder / name)
    change_params(folder / "params.yaml", changes)
    inside = [path.resolve() for path in (files["--images"], test) if path and path.resolve().is_relative_to(folder)]
    ignore(folder / ".gitignore", ["data/", ".fewlabel/", "dvc_plots/", *(_named(path, folder) for path in inside)])
    _start_git_and_dvc(folder, sheet, blank=needs_labels and classes is not None)
    if found:
        print(found.summary)
    print(f"Made a project in {folder}. There, run:\n  {'fewlabel label' if needs_labels else 'dvc repro'}")


def _check(folder: Path, files: dict[str, Path], own_images: bool) -> None:
    if not shutil.which("git"):
        raise UserError("DVC needs git, which is not installed.")
    if files and not own_images:
        raise UserError(f"{' and '.join(files)} needs --images.")
    for option, path in files.items():
        if not path.exists():
            raise UserError(f"{option}: {path} does not exist.")
        Project(folder).check_apart(option, path)
    for name in (*TEMPLATES, "dvc.lock", *(f"data/{stage}" for stage in ("fingerprint", *STAGES))):
        if (folder / name).exists():
            raise UserError(f"{folder / name} exists, and would be overwritten. Choose another folder.")


def _class_names(listed: str) -> list[str]:
    """Read as a row of a CSV file, so that a name in quotes may hold a comma."""
    names = list(dict.fromkeys(filter(None, map(class_name, next(csv.reader([listed], skipinitialspace=True))))))
    check_classes({name: f"name {place}" for place, name in enumerate(names, 1)}, "--classes")
    check_names(names, "--classes")
    if len(names) < 2:
        raise UserError(f"--classes is {listed!r}, but should name two classes or more, such as cat,dog.")
    return names


def _named(path: Path, folder: Path) -> str:
    """Relative inside the project, so that the project can move; absolute outside it."""
    path = path.resolve()
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()


def _start_git_and_dvc(folder: Path, sheet: str | None, blank: bool) -> None:
    """`blank` makes an empty sheet if there is none, so that a run on names alone finds one."""
    git = Git(folder)
    git.run("init")
    lend_author(folder)
    keep_safe(Project(folder), sheet)
    if blank and sheet and not (folder / sheet).exists():
        write_sheet(Project(folder), Sheet({}, []), folder / sheet)
    logging.getLogger("dvc").setLevel(logging.WARNING)  # DVC asks for the commit that is made below.
    repo = Repo(str(folder)) if (folder / ".dvc").exists() else Repo.init(str(folder))
    with repo, repo.config.edit() as config:
        config["core"] |= {"analytics": False, "check_update": False}
    ours = [*TEMPLATES, USED, ".gitignore", ".dvc/config", ".dvc/.gitignore", ".dvcignore"]
    ours = [name for name in ours if (folder / name).exists()]
    git.run("add", "--force", "--", *ours)
    git.run("commit", "--message", "Start a fewlabel project", "--", *ours)
