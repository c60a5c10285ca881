"""A project as the labelling app's home: its sheets, its params and its pipeline."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fewlabel.app.classes import Declared
from fewlabel.app.home import Finished, Output, Task
from fewlabel.app.images import Images
from fewlabel.app.record import Record
from fewlabel.checking.record import CheckRecord
from fewlabel.errors import UserError
from fewlabel.inputs.dataset import Dataset
from fewlabel.inputs.items import Listed
from fewlabel.inputs.labels import given_labels
from fewlabel.inputs.manifest import Manifest
from fewlabel.matching.matched import Matched
from fewlabel.review.sheet import Sheet

from .checking import project_guesses, read_check
from .draws import labels_per_class
from .freshness import check_fresh
from .layout import Project
from .params_file import read_commented, write_commented
from .programs import environment
from .safekeeping import keep_check_safe, keep_safe
from .sheet import take_over, write_sheet

if TYPE_CHECKING:
    from fewlabel.pipeline.pool import Pool


class ProjectHome:
    def __init__(self, project: Project, scratch: Path) -> None:
        self._project, self._params = project, project.params()
        self.name, self.folder, self.environment = project.root.name, project.root, environment()
        ingest = self._params.ingest
        self._source = project.locate(ingest.images)
        items = Dataset(
            self._source if self._source.exists() else ingest.images,
            project.locate(ingest.test) if ingest.test else None,
            digest_cache=None,
            downloads=project.side / "downloads",
            folders=ingest.folders,
            hashed=False,
        )
        self.images = Images(items, scratch, project.digests, self._params.seed)
        self._checks: dict[str, Record] = {}

    @property
    def error(self) -> float:
        return self._project.params().report.error

    def open_labels(self) -> Record:
        """A sheet that we can't write, and class folders, hand their labels on to labels.csv."""
        project, name = self._project, self._params.labels.sheet or ""
        file = project.locate(name if name.lower().endswith(".csv") else "labels.csv").resolve()
        project.check_apart("labels.sheet", file)
        keep_safe(project, name)
        sheet = take_over(project, file, self._read, self._own_labels)
        if not file.exists():
            write_sheet(project, sheet, file)
        return Record(file, self._read, partial(keep_safe, project, str(file)))

    def open_pool(self, items: Listed) -> "Pool":
        from fewlabel.pipeline.pool import Pool

        # The papers' methods train networks, which is too slow after every answer. The defaults stand in for them.
        slow = {"dam": self._params.dam.method == "adversarial", "match": self._params.match.method == "lidam"}
        params = self._params.model_dump(exclude={stage for stage in slow if slow[stage]})
        return Pool.from_images(items, cache=self._project.side / "cache", params=params)

    def declared(self) -> Declared:
        classes = self._project.params().labels.classes
        return classes if isinstance(classes, dict) else dict.fromkeys(classes or ())

    def declare(self, classes: Declared) -> None:
        values = read_commented(file := self.folder / "params.yaml")
        values.setdefault("labels", {})["classes"] = classes if any(classes.values()) else list(classes) or None
        write_commented(file, values)

    def check(self) -> tuple[CheckRecord, Record] | None:
        project = self._project
        name, ingested = project.params().report.check, (project.data / "ingest").exists()
        if not (name and ingested and (drawn := read_check(project))):
            return None
        if name not in self._checks:
            file = project.locate(name).resolve()
            self._checks[name] = Record(file, self._read, partial(keep_check_safe, project, name))
        self._checks[name].refresh()
        return drawn, self._checks[name]

    def finished(self) -> Finished | None:
        if not self._is_fresh("dymatch"):
            return None
        estimate = Matched.load(self._project.data / "match" / "matched.safetensors").estimate
        return Finished(project_guesses(self._project), estimate, self._is_fresh("report"))

    def commands(self, task: Task) -> list[list[str]]:
        repro, ours = [sys.executable, "-m", "dvc", "repro"], [sys.executable, "-m", "fewlabel.stages"]
        match task.kind:
            case "run":
                return [repro]
            case "check":
                last, needs = [*ours, "check", "-n", str(task.count)], "dymatch"
            case "sort":
                options = [f"--to={Path(task.to).expanduser()}", f"--min-confidence={task.min_confidence}"]
                last, needs = [*ours, "sort", *options, f"--val={task.val}"], "report"
        return [last] if self._is_fresh(needs) else [repro, last]

    def output(self, name: Output) -> Path:
        check_fresh(self._project)
        return self._project.data / "report" / name

    def _is_fresh(self, through: str) -> bool:
        try:
            check_fresh(self._project, through)
        except (UserError, FileNotFoundError):  # A stage's folder is gone while it runs.
            return False
        return True

    def _read(self, file: Path) -> Sheet:
        return Sheet.read(file, self.images.paths, self.images.test_paths, self._source)

    def _own_labels(self) -> dict[str, str]:
        """Less those that a benchmark hides."""
        labels, per_class = self.images.own_labels, labels_per_class(self._project, self._params, from_sheet=False)
        if not (labels and per_class):
            return labels
        pool = Manifest(self.images.paths, np.arange(len(self.images)))
        return given_labels(pool, labels, per_class=per_class, seed=self._params.seed).by_path
