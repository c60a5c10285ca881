"""Mistakes in params.yaml that only the disk or timm can reveal, found before any long work."""

from contextlib import closing

from fewlabel.errors import UserError
from fewlabel.params import Params
from fewlabel.storage.cache import Cache
from fewlabel.storage.files import value_digest

from .fingerprints import model_folders
from .layout import STAGES, Project, pick

_NETWORK_KEYS = (
    *("backbone", "extract.weights", "extract.size", "extract.views", "extract.int8", "look.model"),
    *("dam.training.network", "match.training.network", "dymatch.network", "dymatch.size"),
)


def check_inputs(project: Project, params: Params) -> None:
    for key, value in pick(params, ("extract.weights", "report.truth", "report.check")).items():
        if value and not project.locate(value).is_file():
            raise UserError(f"params.yaml: {key} names {value}, which is not a file.")
    _check_networks(project, params)


def _check_networks(project: Project, params: Params) -> None:
    # Asking timm takes seconds, so settings that it has accepted are remembered.
    folders = [model_folders(project, params, stage) for stage in STAGES]
    key = value_digest([pick(params, _NETWORK_KEYS), bool(params.dymatch.steps), folders])
    with closing(Cache(project.side / "networks.sqlite")) as accepted:
        if accepted.get(key) is None:
            from fewlabel.networks.trial import try_networks

            try_networks(params, project.locate)
            accepted.update([(key, b"")])
