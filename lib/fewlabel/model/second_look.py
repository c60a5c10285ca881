"""Spending a slow network only on the images in doubt."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .. import constants


def margin(logits: Tensor) -> Tensor:
    best = logits.topk(2).values
    return best[:, 0] - best[:, 1]


def redone(first: Tensor, wanted: Tensor, again: Callable[[Any], Tensor]) -> Tensor:
    """`first`, with the `wanted` rows as `again` gives them."""
    if torch.compiler.is_exporting():  # An exported graph has no room for a choice of rows.
        return torch.where(wanted[:, None], again(slice(None)), first)
    rows = wanted.nonzero()[:, 0]
    return first.index_copy(0, rows, again(rows)) if len(rows) else first


def looked_at(features: Tensor, logits: Tensor, see: Callable[[Any], Tensor]) -> Tensor:
    """The features' last view was inferred. Where the `logits` from it leave doubt, it becomes what `see` gives."""

    def again(rows: Any) -> Tensor:
        view = torch.nn.functional.normalize(see(rows), dim=1)
        return torch.cat([features[rows][:, : -view.shape[1]], view], dim=1)

    return redone(features, margin(logits) < constants.SURE_WITHOUT_LOOK, again)
