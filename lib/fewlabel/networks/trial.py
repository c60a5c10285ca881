"""Trying the networks that params name, without their weights, before any long work."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

from ..errors import UserError
from ..params import Params
from .names import BACKBONE, FEATURES, STAGE_WIDTHS
from .pretrained import untrained_encoder
from .published import Locate, look_up
from .siglip import Siglip


@torch.random.fork_rng([])
def try_networks(params: Params, locate: Locate = Path) -> None:
    """Raise a UserError for a name that is unknown or has no weights, or a size that its network can't take."""
    extract, dymatch, side = params.extract, params.dymatch, params.ingest.size
    with _blaming("backbone"):
        model = look_up(params.backbone, locate)
        if not extract.weights:
            model.weights()
    with _blaming("extract"):
        size = None if extract.size == "auto" else extract.size
        backbone = untrained_encoder(model, side, size, extract.views, extract.int8)
        backbone.widths()
    if params.look.model:
        Siglip(params.look.model, locate).fetch()
    trained = {"dam.training": params.dam.training, "match.training": params.match.training, "dymatch": dymatch}
    for key, section in trained.items():
        if (name := section.network) not in (FEATURES, BACKBONE, *STAGE_WIDTHS):  # type: ignore[attr-defined]
            with _blaming(f"{key}.network"):
                look_up(name, locate).weights()
    if dymatch.steps and dymatch.network not in (FEATURES, *STAGE_WIDTHS):
        with _blaming("dymatch.size"):
            if dymatch.network == BACKBONE:
                backbone.resized(dymatch.size).widths()
            else:
                untrained_encoder(look_up(dymatch.network, locate), side, dymatch.size, False, False).widths()


@contextmanager
def _blaming(key: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"params.yaml, {key}: {error}") from None
