"""Bringing a project's own dvc.yaml and params.yaml in line with the packaged ones."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ruamel.yaml import CommentedMap

from fewlabel.errors import UserError
from fewlabel.params import read_yaml, template

from .layout import STAGES, Project


class Earlier(NamedTuple):
    value: Any
    hint: str


EARLIER = {
    "look.model": Earlier(None, "To let a second, slower model look at some images, set look.model to {default}."),
}
"""The keys whose default would change what an earlier project gives, and the value that doesn't."""


def check_up_to_date(project: Project) -> None:
    pipeline, params = (read_yaml(project.root / name) for name in ("dvc.yaml", "params.yaml"))
    added = merge_params(params, read_yaml(template("params.yaml")))
    present = set(pipeline["stages"])  # The user may have removed later stages. One that is needed changes others.
    if present.intersection(merge_pipeline(pipeline, read_yaml(template("dvc.yaml")))) or added.keys() & EARLIER.keys():
        raise UserError(
            "This project's dvc.yaml and params.yaml are not what this version of fewlabel needs. "
            "Run `fewlabel upgrade`, which keeps your settings and labels."
        )


def merge_params(own: dict[str, Any], packaged: dict[str, Any]) -> dict[str, Any]:
    """Add the keys that `own` lacks. Return their defaults, by dotted name."""
    lacking = dict(_lacking(own, packaged))
    _add_keys(own, packaged)
    for key in lacking.keys() & EARLIER.keys():
        *sections, name = key.split(".")
        section = own
        for part in sections:
            section = section[part]
        section[name] = EARLIER[key].value
    return lacking


def merge_pipeline(own: dict[str, Any], packaged: dict[str, Any]) -> list[str]:
    """Give `own` the packaged stages and their lists, and keep what the user added. Return the parts that changed."""
    changed = []
    for name, stage in packaged["stages"].items():
        if name not in own["stages"]:
            _add_key(own["stages"], packaged["stages"], name)
            changed.append(name)
        elif [field for field in ("params", "deps", "outs") if _merge_list(own["stages"][name], stage, field)]:
            changed.append(name)
    return changed


def _merge_list(own: dict[str, Any], packaged: dict[str, Any], field: str) -> bool:
    entries, wanted = own.get(field) or [], packaged.get(field, [])
    present = [_name(entry) for entry in entries]
    retired = [entry for entry in entries if entry not in wanted and _is_ours(entry, field)]
    lacking = [entry for entry in wanted if _name(entry) not in present]
    for entry in retired:
        entries.remove(entry)
    entries.extend(lacking)
    if not entries:
        own.pop(field, None)
    elif not own.get(field):
        own[field] = entries
    return bool(retired or lacking)


def _name(entry: str | dict[str, Any]) -> str:
    """DVC takes a path alone, or with options."""
    return entry if isinstance(entry, str) else next(iter(entry))


def _is_ours(entry: str | dict[str, Any], field: str) -> bool:
    """Users can't add keys to params.yaml or files to a stage's folder."""
    folders = tuple(f"data/{stage}/" for stage in ("fingerprint", *STAGES))
    return isinstance(entry, str) and (field == "params" or f"{entry}/".startswith(folders))


def _lacking(own: dict[str, Any], packaged: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, default in packaged.items():
        if isinstance(default, dict) and isinstance(section := own.get(key, {}), dict):
            yield from _lacking(section, default, f"{prefix}{key}.")
        elif key not in own:
            yield prefix + key, default


def _add_keys(own: dict[str, Any], packaged: dict[str, Any]) -> None:
    for key, default in packaged.items():
        if key not in own:
            _add_key(own, packaged, key)
        elif isinstance(default, dict) and isinstance(own[key], dict):
            _add_keys(own[key], default)


def _add_key(own: dict[str, Any], packaged: dict[str, Any], key: str) -> None:
    """In a file that keeps its comments, it takes its packaged place and comment."""
    if not (isinstance(own, CommentedMap) and isinstance(packaged, CommentedMap)):
        own[key] = packaged[key]
        return
    before = list(packaged)[: list(packaged).index(key)]
    own.insert(list(own).index(before[-1]) + 1 if before else 0, key, packaged[key])
    if key in packaged.ca.items and not own.fa.flow_style():
        own.ca.items[key] = packaged.ca.items[key]
