"""What every stage does around its own work: params in; outputs, metrics and a record out, all or nothing."""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import typer
from filelock import FileLock

from fewlabel.errors import UserError
from fewlabel.storage.files import remove, replacing, value_digest, write_json

from .fingerprints import changed_files
from .layout import Project
from .messages import plain_errors
from .record import FORMAT, RECORD, causes, digests, libraries

Metrics = dict[str, float]


class Run:
    """One run of one stage, as its module sees it."""

    out: Path
    """An empty folder, which becomes data/<stage> if the stage succeeds."""

    def __init__(self, project: Project, name: str) -> None:
        self.project, self.name = project, name
        self.data, self.side, self.locate = project.data, project.side, project.locate
        self.caches = self.side / "cache"
        self.params = project.params()
        self.causes = causes(project, self.params, name)
        self.checkpoints = self.side / "resume" / f"{name}-{value_digest(self.causes)[:20]}"
        self.facts: dict[str, Any] = {"device": "cpu"}
        """For the record: the device, and any weights."""


def stage(work: Callable[[Run], Metrics]) -> typer.Typer:
    name = work.__module__.rpartition(".")[2]
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)

    @app.command(name)
    def main() -> None:
        with plain_errors():
            project = Project.here()
            torchrun = getattr(getattr(project.params(), name), "torchrun", None)
            if torchrun and "RANK" not in os.environ:
                _launch(name, torchrun)
            elif os.environ.get("RANK", "0") == "0":
                _run(project, name, work)
            else:
                work(Run(project, name))

    return app


def _run(project: Project, name: str, work: Callable[[Run], Metrics]) -> None:
    started = time.perf_counter()
    run = Run(project, name)
    if missing := [dep for dep in project.declared(name, "deps") if not (project.root / dep).exists()]:
        raise UserError(f"{name} needs {missing[0]}. Run `dvc repro`.")
    for abandoned in project.data.glob(f".draft-*-{name}"):
        remove(abandoned)
    (project.side / "locks").mkdir(parents=True, exist_ok=True)
    # Parallel experiments that reach the same work take turns, since they share its checkpoints.
    with FileLock(project.side / "locks" / run.checkpoints.name), replacing(project.data / name) as run.out:
        run.out.mkdir()
        metrics = work(run)
        if changed := changed_files(project, run.params, name):  # DVC would file the result under the old hash.
            raise UserError(f"{changed[0]} changed while the pipeline ran. Run `dvc repro` again.")
        write_json(run.out / "metrics.json", {key: round(value, 4) for key, value in metrics.items()})
        outputs = digests(project, [(f"data/{name}", run.out)])
        record = {"format": FORMAT, "stage": name, **run.causes, "outputs": outputs}
        write_json(run.out / RECORD, record | run.facts | {"libraries": libraries()})
        remove(project.data / name)
        remove(run.checkpoints)
    write_json(project.side / "timings" / f"{name}.json", {"seconds": time.perf_counter() - started})


def _launch(name: str, arguments: str) -> None:
    torchrun = [sys.executable, "-m", "torch.distributed.run", *shlex.split(arguments)]
    if subprocess.run([*torchrun, "-m", "fewlabel.stages", "stage", name], check=False).returncode:
        raise UserError(f"{name} failed under torchrun; the cause is printed above.")
