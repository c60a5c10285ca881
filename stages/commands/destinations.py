"""Where class folders may be written: never where they would be read back as labels."""

import os
from collections.abc import Iterable
from contextlib import chdir
from pathlib import Path

from fewlabel.errors import UserError

from ..project.layout import Project, pick


def check_destination(
    option: str, root: Path, folders: Iterable[str] = (), images: Iterable[Path] = (), model: Path | None = None
) -> None:
    """Against `images`, and the projects around the working folder, the destination and the model."""
    if root.exists() and not root.is_dir():
        raise UserError(f"{option} ({root}) is a file, not a folder.")
    inputs = {path.absolute(): "the images" for path in images}
    for project in filter(None, map(_project_around, (Path.cwd(), root, model or root))):
        project.check_apart(option, root)
        for key, value in pick(project.params(), ("ingest.images", "ingest.test")).items():
            if value:
                inputs[project.locate(value)] = f"the images of the project's {key}"
    targets = [root, *(root / folder for folder in folders)]
    above = {_identity(path): target for target in reversed(targets) for path in _existing(target)}
    for path, what in inputs.items():
        if shared := _folders_under(path) & above.keys():
            raise UserError(
                f"{option} would write to {above[shared.pop()]}, which is among {what}. Choose a folder outside them."
            )


def _project_around(path: Path) -> Project | None:
    with chdir(_existing(path)[0]):
        return Project.around()


def _existing(path: Path) -> list[Path]:
    """The folders at and above a path, nearest first."""
    return [folder for folder in (path.resolve(), *path.resolve().parents) if folder.is_dir()]


def _folders_under(path: Path) -> set[tuple[int, int]]:
    """Links are followed, as they are when images are read."""
    found = set()
    for folder, inner, _ in os.walk(path, followlinks=True):
        if (identity := _identity(Path(folder))) in found:
            inner.clear()
        found.add(identity)
    return found


def _identity(folder: Path) -> tuple[int, int]:
    """The same however the folder is spelt or reached."""
    status = folder.stat()
    return status.st_dev, status.st_ino
