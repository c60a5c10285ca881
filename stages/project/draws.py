"""How many of the labels a run keeps."""

from fewlabel.inputs.builtin import BUILT_IN
from fewlabel.params import Params

from .layout import Project

BUILT_IN_PER_CLASS = 4


def labels_per_class(project: Project, params: Params, from_sheet: bool) -> int | None:
    """None keeps them all, which `auto` does with any labels of the user's own."""
    if params.labels.per_class != "auto":
        return params.labels.per_class
    built_in = params.ingest.images in BUILT_IN and not project.locate(params.ingest.images).exists()
    return BUILT_IN_PER_CLASS if built_in and not from_sheet else None
