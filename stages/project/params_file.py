"""Editing params.yaml and keeping its comments."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from fewlabel.params import overlay
from fewlabel.storage.files import replacing


def change_params(path: Path, changes: dict[str, Any]) -> None:
    yaml = YAML()
    yaml.width = 4096
    yaml.representer.add_representer(type(None), lambda to, _: to.represent_scalar("tag:yaml.org,2002:null", "null"))
    values = yaml.load(path)
    overlay(values, changes)
    with replacing(path) as draft:
        yaml.dump(values, draft)
