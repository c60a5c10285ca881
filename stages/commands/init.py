"""`fewlabel init`: a project in which `dvc repro` and `dvc exp run` work at once."""

import logging
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

from dvc.repo import Repo

from fewlabel.errors import UserError
from fewlabel.inputs.builtin import BUILT_IN
from fewlabel.inputs.folders import input_files
from fewlabel.inputs.layout import read_layout
from fewlabel.params import preset, template

from ..project.layout import STAGES, Project
from ..project.params_file import change_params

TEMPLATES = ("dvc.yaml", "params.yaml")


def init(folder: Path, images: Path | None, labels: Path | None, test: Path | None, preset_name: str | None) -> None:
    folder = folder.resolve()
    changes = preset(preset_name) if preset_name else {}
    built_in = images is not None and str(images) in BUILT_IN and not images.exists()
    files = {"--images": None if built_in else images, "--labels": labels, "--test": test}
    _check(folder, {option: path for option, path in files.items() if path}, own_images=bool(images))

    ingest: dict[str, Any] = {"images": str(images) if built_in else _named(images, folder)} if images else {}
    changes["ingest"] = ingest | ({"test": _named(test, folder)} if test else {})
    needs_labels = not labels and images is not None and images.is_dir() and not _has_labels(images, test)
    if labels or needs_labels:
        changes["labels"] = {"sheet": _named(labels, folder) if labels else "labels.csv"}

    folder.mkdir(parents=True, exist_ok=True)
    for name in TEMPLATES:
        shutil.copyfile(template(name), folder / name)
    change_params(folder / "params.yaml", changes)
    _ignore(folder, [path.resolve() for path in (files["--images"], test) if path])
    # Queued experiments keep the labels that they were queued with only if git tracks the sheet.
    _start_git_and_dvc(folder, [_named(labels, folder)] if labels and labels.resolve().is_relative_to(folder) else [])
    first = "fewlabel suggest -n 40 --out labels.csv  # then fill in the labels\n  " if needs_labels else ""
    print(f"Made a project in {folder}. There, run:\n  {first}dvc repro")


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


def _named(path: Path, folder: Path) -> str:
    """Relative inside the project, so that the project can move; absolute outside it."""
    path = path.resolve()
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()


def _has_labels(images: Path, test: Path | None) -> bool:
    files = input_files(images.absolute())
    names = [name for name in files if not (test and Path(files[name]).is_relative_to(test.absolute()))]
    in_classes = any(label for split, label in read_layout(names).values() if split != "test")
    return in_classes or any(name.lower().endswith((".parquet", ".npz")) for name in names)


def _ignore(folder: Path, images: list[Path]) -> None:
    inside = [_named(path, folder) for path in images if path.is_relative_to(folder)]
    lines = ["/data/", "/.fewlabel/", "/dvc_plots/", *("/" + re.sub(r"([][*?\\ ])", r"\\\1", name) for name in inside)]
    with (folder / ".gitignore").open("a", encoding="utf-8") as file:
        file.write("\n" * bool(file.tell()) + "\n".join(lines) + "\n")


def _start_git_and_dvc(folder: Path, sheets: list[str]) -> None:
    def git(*arguments: str, check: bool = True) -> str:
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True, check=False)
        if check and done.returncode:
            raise UserError(f"The project's files are written, but git failed: {done.stderr.strip()}")
        return done.stdout.strip()

    git("init")
    for key, value in (("user.name", "fewlabel"), ("user.email", "fewlabel@localhost")):
        if not git("config", key, check=False):  # `dvc exp` commits, and so needs an author.
            git("config", key, value)
    logging.getLogger("dvc").setLevel(logging.WARNING)  # DVC asks for the commit that is made below.
    repo = Repo(str(folder)) if (folder / ".dvc").exists() else Repo.init(str(folder))
    with repo, repo.config.edit() as config:
        config["core"] |= {"analytics": False, "check_update": False}
    ours = [*TEMPLATES, *sheets, ".gitignore", ".dvc/config", ".dvc/.gitignore", ".dvcignore"]
    ours = [name for name in ours if (folder / name).exists()]
    git("add", "--force", "--", *ours)
    git("commit", "--message", "Start a fewlabel project", "--", *ours)
