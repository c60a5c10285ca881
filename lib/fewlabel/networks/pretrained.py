"""Getting a timm model's weights, and the preprocessing that they expect."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

import timm
import torch
from huggingface_hub import try_to_load_from_cache
from timm.models import PretrainedCfg

from ..errors import UserError, is_out_of_memory
from .encoder import Encoder, EncoderSpec, build_network, is_plain_transformer
from .shortcuts import has_shortcuts

LARGEST_AUTO_SIZE = 224
INT8_MEASURED_ON = ("vit_small_patch14_dinov2",)


def pretrained_encoder(
    name: str,
    side: int,
    size: int | None = None,
    views: bool = False,
    weights: Path | None = None,
    int8: bool | Literal["auto"] = False,
) -> Encoder:
    config = timm.get_pretrained_cfg(name) or PretrainedCfg()
    size = size or _auto_size(name, config, side)
    crop = min(1.0, config.test_crop_pct or config.crop_pct)
    spec = EncoderSpec(name, side, size, views, config.mean, config.std, config.interpolation, crop)
    network = _load(name, size, weights or _downloaded(config))
    if weights:
        _check_complete(network, _load(name, size, weights), f"{weights} does not hold weights for {name}")
    has_inner_layers = hasattr(network, "forward_intermediates") and len(getattr(network, "feature_info", ())) > 1
    if int8 == "auto":
        int8 = name.partition(".")[0] in INT8_MEASURED_ON
    if int8 and not has_shortcuts(network):
        raise UserError(f"extract.int8 needs a plain vision transformer with a class token, and {name} is not one.")
    views = views and has_inner_layers
    return Encoder(replace(spec, views=views, middle=views, int8=int8), network)


def _check_complete(network: torch.nn.Module, twin: torch.nn.Module, complaint: str) -> None:
    """timm leaves what a file lacks at its random start, so two loads of an incomplete file differ."""
    for (name, ours), theirs in zip(network.named_parameters(), twin.parameters(), strict=True):
        if not torch.allclose(ours, theirs, rtol=0, atol=0, equal_nan=True):
            raise UserError(f"{complaint}: it lacks {name}. Check `backbone` in params.yaml.")


def _auto_size(name: str, config: PretrainedCfg, side: int) -> int:
    if not is_plain_transformer(name):
        return (config.test_input_size or config.input_size)[-1] if config.fixed_input_size else LARGEST_AUTO_SIZE
    # Thumbnails gain nothing from more patches than they have pixels.
    return min(config.input_size[-1], LARGEST_AUTO_SIZE // (2 if side <= 8 else 1))


def _downloaded(config: PretrainedCfg) -> Path | bool:
    """The cached file, so that no request is made once it is there."""
    cached = config.hf_hub_id and try_to_load_from_cache(config.hf_hub_id, "model.safetensors")
    return Path(cached) if isinstance(cached, str) else True


def _load(name: str, size: int, weights: Path | bool) -> torch.nn.Module:
    try:
        return build_network(name, size, weights)
    except Exception as error:  # The hub client, timm, torch and safetensors share no error type.
        if is_out_of_memory(error):
            raise
        cause = (str(error).strip() or type(error).__name__).splitlines()[0][:200]
        if isinstance(weights, Path):
            raise UserError(f"{weights} does not hold weights for {name} at size {size}: {cause}") from None
        raise UserError(
            f"Could not download the weights of {name}: {cause}\nCheck the connection to huggingface.co, "
            "or set extract.weights in params.yaml to a local weights file for the backbone."
        ) from None
