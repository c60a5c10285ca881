"""`fewlabel audit`: the chain of records, checked against the files."""

import json
from typing import Any

from fewlabel.errors import UserError
from fewlabel.params import Params
from fewlabel.storage.files import read_json

from ..project.fingerprints import changed_files
from ..project.layout import Project
from ..project.record import FORMAT, RECORD, causes, differing, digests

LISTED = 4


def audit() -> None:
    project = Project.here()
    params, failed = project.params(), []
    for stage in project.stages():
        record = _record(project, stage)
        faults = _faults(project, params, stage, record) if record else ["missing: it has no readable record"]
        print(f"{stage}: {'FAILED' if faults else 'ok'}")
        for line in (*(_describe(record) if record else ()), *(f"! {fault}" for fault in faults)):
            print(f"  {line}")
        failed += [stage] if faults else []
    if failed:
        raise UserError(f"The audit failed at {', '.join(failed)}. `dvc repro` brings the stages up to date.")
    print("Every stage matches its record.")
    if (summary := project.data / "report" / "summary.txt").exists():  # Records of format 1 have none.
        print(summary.read_text(encoding="utf-8"), end="")


def _record(project: Project, stage: str) -> dict[str, Any] | None:
    try:
        record = read_json(project.data / stage / RECORD)
    except (FileNotFoundError, json.JSONDecodeError):
        return None
    if record["format"] > FORMAT:
        raise UserError(f"data/{stage} has format {record['format']}. Upgrade fewlabel to audit it.")
    return record


def _faults(project: Project, params: Params, stage: str, record: dict[str, Any]) -> list[str]:
    now = causes(project, params, stage)
    outputs = digests(project, [(f"data/{stage}", project.data / stage)])
    del outputs[f"data/{stage}/{RECORD}"]
    differences = {
        "altered": _differing(record["outputs"], outputs),
        "stale, as these inputs changed": _differing(record["inputs"], now["inputs"]),
        "stale, as these params changed": differing(record["params"], now["params"]),
        "stale, as these files changed or are gone": changed_files(project, params, stage),
        "stale": ["its code changed"] if record["code"] != now["code"] else [],
    }
    return [f"{fault}: {', '.join(names[:LISTED])}" for fault, names in differences.items() if names]


def _differing(recorded: dict[str, Any], found: dict[str, Any]) -> list[str]:
    return sorted(name for name in recorded.keys() | found.keys() if recorded.get(name) != found.get(name))


def _describe(record: dict[str, Any]) -> list[str]:
    def files(hashes: dict[str, str]) -> str:
        shown = [f"{name.removeprefix('data/')} {digest[:8]}" for name, digest in list(hashes.items())[:LISTED]]
        return ", ".join(shown) + (f" and {len(hashes) - LISTED} more" if len(hashes) > LISTED else "")

    weights = record.get("weights")
    return [
        f"params     {json.dumps(record['params'], ensure_ascii=False)}",
        f"inputs     {files(record['inputs'])}",
        f"outputs    {files(record['outputs'])}",
        f"code       {record['code'][:12]} on {record['device']}",
        f"libraries  {', '.join(f'{name} {version}' for name, version in record['libraries'].items())}",
        *([f"weights    {weights['name']} {weights['sha256'][:12]}"] if weights else []),
    ]
