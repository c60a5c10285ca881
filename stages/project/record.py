"""record.json: what went into a stage and what came out."""

import platform
from collections.abc import Iterable
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from fewlabel.inputs.digests import file_digests
from fewlabel.params import Params

from .fingerprints import code_digest
from .layout import Project, pick

FORMAT = 2
RECORD = "record.json"
_LIBRARIES = (
    *("fewlabel", "faiss-cpu", "faiss-gpu", "matplotlib", "numpy", "pillow", "pillow-heif"),
    *("scikit-learn", "scipy", "timm", "torch", "torchvision"),
)


def causes(project: Project, params: Params, stage: str) -> dict[str, Any]:
    """All that decides a stage's outputs."""
    deps = project.declared(stage, "deps")
    return {
        "params": pick(params, project.declared(stage, "params")),
        "code": code_digest(stage),
        "inputs": digests(project, {dep: project.root / dep for dep in deps}.items()),
    }


def differing(recorded: dict[str, Any], now: dict[str, Any], prefix: str = "") -> list[str]:
    """The keys that have changed, of those recorded: a parameter that an upgrade added played no part."""
    keys = []
    for key, value in recorded.items():
        if isinstance(value, dict) and isinstance(now.get(key), dict):
            keys += differing(value, now[key], f"{prefix}{key}.")
        elif value != now.get(key):
            keys.append(prefix + key)
    return keys


def digests(project: Project, places: Iterable[tuple[str, Path]]) -> dict[str, str]:
    """The SHA-256 of each file at or under the named places."""
    files = {
        Path(name, file.relative_to(place)).as_posix(): str(file.absolute())
        for name, place in places
        for file in ([place] if not place.is_dir() else sorted(place.rglob("*")))
        if not file.is_dir()
    }
    return file_digests(files, project.digests)


def libraries() -> dict[str, str]:
    installed = {name: found.version for name in _LIBRARIES for found in distributions(name=name)}
    return {"python": platform.python_version(), **installed}
