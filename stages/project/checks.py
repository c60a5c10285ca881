"""Mistakes in params.yaml that only the disk or timm can reveal, found before any long work."""

from contextlib import closing

from fewlabel.errors import UserError
from fewlabel.networks.names import BACKBONE, FEATURES, STAGE_WIDTHS, check_timm_name
from fewlabel.params import Params
from fewlabel.storage.cache import Cache

from .layout import Project, pick

_NETWORK_KEYS = ("backbone", "dam.training.network", "match.training.network", "dymatch.network")


def check_inputs(project: Project, params: Params) -> None:
    for key, value in pick(params, ("extract.weights", "report.truth")).items():
        if value and not project.locate(value).is_file():
            raise UserError(f"params.yaml: {key} names {value}, which is not a file.")
    _check_networks(project, params)


def _check_networks(project: Project, params: Params) -> None:
    # Asking timm takes seconds, so names that it has accepted are remembered.
    with closing(Cache(project.side / "networks.sqlite")) as accepted:
        for key, name in pick(params, _NETWORK_KEYS).items():
            own = key != "backbone" and name in (FEATURES, BACKBONE, *STAGE_WIDTHS)
            if not own and name not in accepted.keys():  # noqa: SIM118 (not a dict)
                check_timm_name(name, key)
                accepted.update([(name, b"")])
