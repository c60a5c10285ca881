"""Whether the predictions still follow from the project's images, labels and params."""

from fewlabel.errors import UserError
from fewlabel.storage.files import read_json

from .fingerprints import changed_files
from .layout import Project
from .record import RECORD, causes, differing


def check_fresh(project: Project, through: str = "report") -> None:
    """An upgrade of fewlabel alone leaves the predictions true to the images and labels."""
    stages = project.stages()[: project.stages().index(through) + 1]
    if not all((project.data / stage / RECORD).exists() for stage in stages):
        raise UserError("There are no finished predictions. Run `dvc repro` first.")
    params = project.params()
    for stage in stages:
        record, now = read_json(project.data / stage / RECORD), causes(project, params, stage)
        stale = [key for kind in ("params", "inputs") for key in differing(record[kind], now[kind])]
        if changed := changed_files(project, params, stage) or stale:
            raise UserError(f"The predictions are stale: {changed[0]} has changed. Run `dvc repro` first.")
