"""Hashes of what DVC cannot see for itself: the installed code, and the files that params name."""

import ast
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from fewlabel.inputs.digests import file_digests, tree_digest
from fewlabel.inputs.folders import input_files
from fewlabel.inputs.metadata import metadata_files
from fewlabel.networks.names import local_folder
from fewlabel.params import PACKAGE, Params
from fewlabel.storage.files import file_digest, read_json, value_digest

from .layout import USER_FILES, Project, drawn_beside, pick

_FOLDERS = {"fewlabel.stages": Path(__file__).parents[1], "fewlabel": PACKAGE}
_NETWORKS = {
    "extract": ["backbone"],
    "look": ["look.model"],
    "dam": ["dam.training.network"],
    "match": ["match.training.network"],
    "dymatch": ["dymatch.network", "look.model"],
}


def fingerprint(project: Project, params: Params, stage: str) -> dict[str, Any]:
    files = {}
    for key, value in pick(params, USER_FILES.get(stage, ())).items():
        if value and (path := project.locate(value)).exists():
            project.check_apart(key, path)
            files[key] = tree_digest(path, project.digests)
            if key == "report.check" and (drawn := project.locate(drawn_beside(value))).exists():
                files[drawn.name] = tree_digest(drawn, project.digests)
            if stage == "ingest" and params.ingest.folders == "metadata":
                sheets = metadata_files(input_files(path.absolute()))
                files[key] = value_digest([files[key], file_digests(sheets, project.digests)])
    return {"code": code_digest(stage), "files": files | model_folders(project, params, stage)}


def model_folders(project: Project, params: Params, stage: str) -> dict[str, str]:
    """A hash for each `local-dir:` network of a stage."""
    hashes = {}
    for key, name in pick(params, _NETWORKS.get(stage, ())).items():
        if name and (folder := local_folder(name)):
            files = {file.name: str(file.absolute()) for file in project.locate(folder).glob("[!.]*")}
            hashes[key] = value_digest(file_digests(files, project.digests))
    return hashes


def changed_files(project: Project, params: Params, stage: str) -> list[str]:
    """The params whose files are not as they were when DVC last looked."""
    last = project.data / "fingerprint" / f"{stage}.json"
    then, now = read_json(last)["files"] if last.exists() else {}, fingerprint(project, params, stage)["files"]
    return sorted(key for key in then.keys() | now.keys() if then.get(key) != now.get(key))


def code_digest(stage: str) -> str:
    return value_digest({name: file_digest(path) for name, path in stage_sources(stage).items()})


def stage_sources(stage: str) -> dict[str, Path]:
    """Every fewlabel module that a stage imports, however indirectly, and the templates beside them."""
    sources: dict[str, Path] = {}
    pending = [f"fewlabel.stages.{stage}"]
    while pending:
        if (module := pending.pop()) not in sources and (path := _source(module)):
            sources[module] = path
            sources |= {f"{module}:{page.name}": page for page in path.with_suffix("").glob("*.*")}
            pending += _imports(module, path)
    return sources


def _source(module: str) -> Path | None:
    for package, folder in _FOLDERS.items():
        if module.startswith(f"{package}."):
            path = folder / f"{module.removeprefix(f'{package}.').replace('.', '/')}.py"
            return path if path.exists() else None
    return None


@cache
def _imports(module: str, path: Path) -> list[str]:
    names = []
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            names += [base, *(f"{base}.{alias.name}" for alias in node.names)]
    return names
