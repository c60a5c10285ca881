"""Whether the predictions still follow from the project's images, labels and params."""

from fewlabel.errors import UserError
from fewlabel.storage.files import read_json

from .fingerprints import changed_files
from .layout import STAGES, Project
from .record import RECORD, causes


def check_fresh(project: Project, through: str = "report") -> None:
    """An upgrade of fewlabel alone leaves the predictions true to the images and labels."""
    stages = STAGES[: STAGES.index(through) + 1]
    if not all((project.data / stage / RECORD).exists() for stage in stages):
        raise UserError("There are no finished predictions. Run `dvc repro` first.")
    params = project.params()
    for stage in stages:
        record, now = read_json(project.data / stage / RECORD), causes(project, params, stage)
        differing = [key for kind in ("params", "inputs") for key in _differing(record[kind], now[kind])]
        if changed := changed_files(project, params, stage) or differing:
            raise UserError(f"The predictions are stale: {changed[0]} has changed. Run `dvc repro` first.")


def _differing(recorded: dict, now: dict, prefix: str = "") -> list[str]:
    """Of what was recorded: a parameter that an upgrade added played no part."""
    keys = []
    for key, value in recorded.items():
        if isinstance(value, dict) and isinstance(now.get(key), dict):
            keys += _differing(value, now[key], f"{prefix}{key}.")
        elif value != now.get(key):
            keys.append(prefix + key)
    return keys
