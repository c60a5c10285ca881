"""Where a project keeps its files, and what dvc.yaml says of each stage."""

import os
from collections.abc import Iterable
from functools import reduce
from pathlib import Path
from typing import Any

from fewlabel.errors import UserError
from fewlabel.params import Params, load_params, read_yaml

STAGES = ("ingest", "labels", "extract", "cluster", "subset", "look", "dam", "match", "dymatch", "report")
USER_FILES = {
    "ingest": ("ingest.images", "ingest.test"),
    "labels": ("labels.sheet",),
    "extract": ("extract.weights",),
    "report": ("report.truth", "report.check"),
}


class Project:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.data = root / "data"
        # A queued experiment runs in a copy that lacks untracked files; DVC_ROOT names the original.
        self.home = Path(os.environ.get("DVC_ROOT", root))
        self.side = self.home / ".fewlabel"
        self.digests = self.side / "digests.sqlite"

    @classmethod
    def around(cls) -> "Project | None":
        """The project that the working folder is in. Other tools' DVC projects don't count."""
        for folder in (Path.cwd(), *Path.cwd().parents):
            if (folder / "params.yaml").exists() and (folder / "dvc.yaml").exists():
                return cls(folder) if b"fewlabel stage" in (folder / "dvc.yaml").read_bytes() else None
        return None

    @classmethod
    def here(cls) -> "Project":
        if project := cls.around():
            return project
        raise UserError("This folder is not in a fewlabel project. Make one with `fewlabel init DIR`.")

    def params(self) -> Params:
        return load_params(read_yaml(self.root / "params.yaml"))

    def stages(self) -> list[str]:
        """Those in its dvc.yaml, which may be an earlier version's."""
        listed = read_yaml(self.root / "dvc.yaml")["stages"]
        return [stage for stage in STAGES if stage in listed]

    def declared(self, stage: str, field: str) -> list[str]:
        """A stage's `params` or `deps` in dvc.yaml."""
        return read_yaml(self.root / "dvc.yaml")["stages"][stage].get(field, [])

    def locate(self, path: str) -> Path:
        """A user's file. A queued experiment has its own copy of those that git tracks."""
        own = self.root / Path(path).expanduser()
        return own if own.is_file() else self.home / Path(path).expanduser()

    def check_apart(self, key: str, path: Path) -> None:
        """Refuse a user's path that stages would delete, or that holds their outputs."""
        path, data = path.resolve(), (self.home / "data").resolve()
        if data.is_relative_to(path):
            raise UserError(f"{key} ({path}) holds the project's own data folder. Keep the project outside it.")
        for stage in ("fingerprint", *STAGES):
            if path.is_relative_to(data / stage):
                raise UserError(f"{key} ({path}) is in data/{stage}, which each run replaces. Move it elsewhere.")


def drawn_beside(sheet: str) -> str:
    """The file that holds the predictions that a check's sheet was drawn for."""
    return Path(sheet).with_suffix(".drawn").as_posix()


def pick(params: Params, keys: Iterable[str]) -> dict[str, Any]:
    values = params.model_dump()
    return {key: reduce(dict.__getitem__, key.split("."), values) for key in keys}
