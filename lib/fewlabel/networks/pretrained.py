"""Getting a timm model's weights, and the preprocessing that they expect."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import torch
from timm.models import PretrainedCfg

from ..errors import UserError, first_line, is_disk_full, is_out_of_memory
from ..params import Params
from .architectures import build_network, is_plain_transformer
from .encoder import Encoder, EncoderSpec, blaming_size
from .published import Locate, Published, download_fault, look_up, weights_file
from .shortcuts import has_shortcuts

LARGEST_AUTO_SIZE = 224
INT8_MEASURED_ON = ("vit_small_patch14_dinov2",)

Int8 = bool | Literal["auto"]


def backbone_encoder(params: Params, side: int, locate: Locate = Path) -> Encoder:
    """The backbone that `params` name, for images stored at `side` pixels."""
    extract = params.extract
    size, weights = None if extract.size == "auto" else extract.size, extract.weights
    file = locate(weights).expanduser() if weights else None
    return pretrained_encoder(params.backbone, side, size, extract.views, file, extract.int8, locate)


def pretrained_encoder(
    name: str,
    side: int,
    size: int | None = None,
    views: bool = False,
    weights: Path | None = None,
    int8: Int8 = False,
    locate: Locate = Path,
) -> Encoder:
    model = look_up(name, locate)
    spec, source = _spec(model, side, size), weights_file(weights) if weights else model.weights()
    network = _load(name, spec, source)
    if weights or model.architecture != name:
        _check_complete(network, _load(name, spec, source), f"{weights or name} does not hold weights for {name}")
    return _encoder(spec, network, views, int8)


def untrained_encoder(model: Published, side: int, size: int | None, views: bool, int8: Int8) -> Encoder:
    """Without its weights, to try settings on."""
    spec = _spec(model, side, size)
    return _encoder(spec, _empty(spec), views, int8)


def _spec(model: Published, side: int, size: int | None) -> EncoderSpec:
    config = model.config
    return EncoderSpec(
        model.architecture,
        side,
        size or _auto_size(model.architecture, config, side),
        mean=tuple(config.mean),
        std=tuple(config.std),
        interpolation=config.interpolation,
        crop=min(1.0, config.test_crop_pct or config.crop_pct),
        arguments=model.arguments,
    )


def _encoder(spec: EncoderSpec, network: torch.nn.Module, views: bool, int8: Int8) -> Encoder:
    has_inner_layers = hasattr(network, "forward_intermediates") and len(getattr(network, "feature_info", ())) > 1
    if int8 == "auto":
        int8 = spec.architecture.partition(".")[0] in INT8_MEASURED_ON and has_shortcuts(network)
    if int8 and not has_shortcuts(network):
        raise UserError(
            f"extract.int8 needs a plain vision transformer with a class token, and {spec.architecture} is not one."
        )
    return Encoder(replace(spec, views=views and has_inner_layers, int8=int8), network)


def _check_complete(network: torch.nn.Module, twin: torch.nn.Module, complaint: str) -> None:
    """timm leaves what a file lacks at its random start, so two loads of an incomplete file differ."""
    for (name, ours), theirs in zip(network.named_parameters(), twin.parameters(), strict=True):
        if not torch.allclose(ours, theirs, rtol=0, atol=0, equal_nan=True):
            raise UserError(f"{complaint}: it lacks {name}. Check `backbone` in params.yaml.")


def _auto_size(architecture: str, config: PretrainedCfg, side: int) -> int:
    if not is_plain_transformer(architecture):
        return (config.test_input_size or config.input_size)[-1] if config.fixed_input_size else LARGEST_AUTO_SIZE
    # Thumbnails gain nothing from more patches than they have pixels.
    return min(config.input_size[-1], LARGEST_AUTO_SIZE // (2 if side <= 8 else 1))


def _empty(spec: EncoderSpec) -> torch.nn.Module:
    with blaming_size(spec):
        return build_network(spec.architecture, spec.size, spec.arguments)


def _load(name: str, spec: EncoderSpec, source: dict[str, Any]) -> torch.nn.Module:
    try:
        return build_network(spec.architecture, spec.size, spec.arguments, source)
    except Exception as error:  # The hub client, timm, torch and safetensors share no error type.
        if is_out_of_memory(error) or is_disk_full(error):
            raise
        _empty(spec)  # The size may be to blame.
        if "file" not in source and "state_dict" not in str(error):
            raise download_fault(name, error) from None
        place = source.get("file", "Its repository")
        raise UserError(f"{place} does not hold weights for {name} at size {spec.size}: {first_line(error)}") from None
