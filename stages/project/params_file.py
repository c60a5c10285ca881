"""Editing params.yaml and dvc.yaml, and keeping their comments."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from fewlabel.params import overlay
from fewlabel.storage.files import replacing


def change_params(path: Path, changes: dict[str, Any]) -> None:
    values = read_commented(path)
    overlay(values, changes)
    write_commented(path, values)


def read_commented(path: Path) -> Any:
    return _yaml().load(path)


def write_commented(path: Path, values: Any) -> None:
    with replacing(path) as draft:
        _yaml().dump(values, draft)


def _yaml() -> YAML:
    yaml = YAML()
    yaml.width, yaml.preserve_quotes = 4096, True
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.representer.add_representer(type(None), lambda to, _: to.represent_scalar("tag:yaml.org,2002:null", "null"))
    return yaml
