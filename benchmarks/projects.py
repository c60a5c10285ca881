"""Projects for benchmarks. Stages run as DVC runs them, but without it, so that a bare GPU machine will do."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import chdir, redirect_stdout
from importlib import import_module
from pathlib import Path
from typing import Any

import yaml

from fewlabel.params import overlay, template
from fewlabel.stages.project.layout import Project
from fewlabel.stages.project.record import RECORD, causes
from fewlabel.storage.files import read_json


def configure(root: Path, *overlays: dict[str, Any]) -> None:
    root.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(template("dvc.yaml"), root / "dvc.yaml")
    params = yaml.safe_load(template("params.yaml").read_bytes())
    for changes in overlays:
        overlay(params, changes)
    (root / "params.yaml").write_text(yaml.safe_dump(params), encoding="utf-8")


def settings(assignments: list[str]) -> dict[str, Any]:
    """`a.b=1` as `{"a": {"b": 1}}`."""
    changes: dict[str, Any] = {}
    for assignment in assignments:
        keys, _, text = assignment.partition("=")
        value = yaml.safe_load(text)
        for key in reversed(keys.split(".")):
            value = {key: value}
        overlay(changes, value)
    return changes


def timed(*command: str | Path, cwd: Path | None = None) -> float:
    started = time.perf_counter()
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed in {cwd}:\n{done.stderr[-3000:]}")
    return time.perf_counter() - started


def fewlabel(*arguments: str | Path, cwd: Path | None = None) -> float:
    return timed(sys.executable, "-m", "fewlabel.stages", *arguments, cwd=cwd)


def run_stages(root: Path, stages: tuple[str, ...]) -> float:
    """Run those that are out of date, and return the seconds that they took.

    Only `cluster`, which must not meet torch, pays for a process of its own.
    """
    project, started = Project(root), time.perf_counter()
    for stage in ("fingerprint", *stages):
        record = root / "data" / stage / RECORD
        if record.exists() and causes(project, project.params(), stage).items() <= read_json(record).items():
            continue
        if stage == "cluster":
            fewlabel("stage", stage, cwd=root)
        else:
            with chdir(root), redirect_stdout(sys.stderr):
                import_module(f"fewlabel.stages.{stage}").app([], standalone_mode=False)
    return time.perf_counter() - started


def branch(original: Path, copy: Path) -> None:
    """Start from another project's outputs. Stages replace files and never edit them, so links will do."""
    if not copy.exists():
        shutil.copytree(original / "data", copy / "data", copy_function=os.link)
        (copy / ".fewlabel").mkdir()
        shutil.copy(original / ".fewlabel" / "networks.sqlite", copy / ".fewlabel")
