"""Building a network from the name of its architecture."""

from typing import Any

import timm
from timm.models import model_entrypoint
from torch import nn

from .names import STAGE_WIDTHS
from .wide_resnet import wide_resnet


def build_network(
    architecture: str, size: int, arguments: dict[str, Any] | None = None, weights: dict[str, Any] | None = None
) -> nn.Module:
    """Empty, or with the weights that `weights` points timm to. `{}` means the architecture's own."""
    if architecture in STAGE_WIDTHS:
        return wide_resnet(architecture)
    config, options = timm.get_pretrained_cfg(architecture), dict(arguments or {})
    if "img_size" in options or (config and config.fixed_input_size and size != config.input_size[-1]):
        options["img_size"] = size
    if _family(architecture) in ("vision_transformer", "deit"):
        options["weight_init"] = "skip"  # Weights always follow, and this start takes half a second.
    network: Any = timm.create_model(
        architecture, pretrained=weights is not None, pretrained_cfg_overlay=weights, num_classes=0, **options
    )
    network.pretrained_cfg.pop("state_dict", None)  # It would be a second copy of the weights.
    return network


def is_plain_transformer(architecture: str) -> bool:
    return _family(architecture) in ("vision_transformer", "deit", "eva")


def is_resizable(architecture: str) -> bool:
    config = timm.get_pretrained_cfg(architecture)
    return is_plain_transformer(architecture) or not (config and config.fixed_input_size)


def _family(architecture: str) -> str:
    return model_entrypoint(architecture).__module__.rpartition(".")[2] if timm.is_model(architecture) else ""
