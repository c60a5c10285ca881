"""A network with its preprocessing: stored pixels in, views out."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import timm
import torch
from safetensors.torch import load_file, save_file
from timm.models import group_parameters, model_entrypoint
from torch import Tensor, nn
from torch.nn import functional as F

from ..errors import UserError, is_out_of_memory
from ..features.views import LAYOUT, MIDDLE, OBJECT, STYLE, TEXTURE
from ..storage.files import read_json, write_json
from .hardware import device, fuses_attention, uses_bf16, uses_int8
from .names import STAGE_WIDTHS
from .shortcuts import has_shortcuts, take_shortcuts
from .wide_resnet import wide_resnet

GRID, GRID_CHANNELS = 4, 32


@dataclass(frozen=True)
class EncoderSpec:
    architecture: str
    side: int
    """Of the stored images."""
    size: int
    """Of the network's input."""
    views: bool = False
    mean: tuple[float, ...] = (0.5, 0.5, 0.5)
    std: tuple[float, ...] = (0.25, 0.25, 0.25)
    interpolation: str = "bicubic"
    crop: float = 1.0
    int8: bool = False
    """Whether inference uses integers, on a CPU where they are faster."""
    middle: bool = False
    """Whether the views include the middle of the image."""
    scale: dict[str, tuple[float, float]] | None = None
    """The pool's black and white for samples deeper than 8 bits. Without it, each image has its own."""


class Encoder(nn.Module):
    mean: Tensor
    std: Tensor
    resampler: Tensor

    def __init__(self, spec: EncoderSpec, network: nn.Module | None = None) -> None:
        super().__init__()
        self.spec = spec
        self.network: Any = build_network(spec.architecture, spec.size) if network is None else network
        self.register_buffer("mean", torch.tensor(spec.mean).view(-1, 1, 1), persistent=False)
        self.register_buffer("std", torch.tensor(spec.std).view(-1, 1, 1), persistent=False)
        self.register_buffer("resampler", _resampler(spec), persistent=False)
        self.eval()

    @cached_property
    def origin(self) -> str:
        """The SHA-256 of the weights. Ask before training."""
        digest = hashlib.sha256()
        for tensor in self.network.state_dict().values():
            digest.update(tensor.cpu().reshape(-1).contiguous().view(torch.uint8).numpy())
        return digest.hexdigest()

    def resize(self, pixels: Tensor) -> Tensor:
        """Stored uint8 pixels as images from 0 to 1, at the network's size."""
        images = pixels.permute(0, 3, 1, 2).float() / 255
        if self.spec.side == self.spec.size and self.spec.crop == 1:
            return images
        with torch.autocast(pixels.device.type, enabled=False):
            return (self.resampler @ images @ self.resampler.T).clamp(0, 1)

    def forward(self, images: Tensor) -> Tensor:
        return torch.cat(list(self.views(images).values()), dim=1)

    def views(self, images: Tensor) -> dict[str, Tensor]:
        images = ((images - self.mean) / self.std).contiguous(memory_format=torch.channels_last)
        if next(self.network.parameters()).dtype == torch.float32:
            return self._views(images)
        with torch.autocast(images.device.type, enabled=False):
            return self._views(images.bfloat16())

    def for_inference(self) -> "Encoder":
        """A copy on the device, in the fastest arithmetic there. Autocast would convert at every layer."""
        network = deepcopy(self.network)
        if has_shortcuts(network):
            take_shortcuts(network, self.spec.int8 and uses_int8(), fuses_attention())
        return Encoder(self.spec, network.bfloat16() if uses_bf16() else network).to(device())

    def _views(self, images: Tensor) -> dict[str, Tensor]:
        if not self.spec.views:
            return {OBJECT: self.network(images).float()}
        depth = len(self.network.feature_info)
        layers = [0, max(1, round(2 * depth / 3) - 1)]
        final, maps = self.network.forward_intermediates(images, indices=layers, stop_early=False)
        first, inner = (_standardise(layer) for layer in maps)
        cells = _averager(inner.shape[2], GRID, inner) @ inner @ _averager(inner.shape[3], GRID, inner).T
        layout = cells.flatten(2).mT @ _averager(inner.shape[1], GRID_CHANNELS, inner).T
        return {
            OBJECT: self.network.forward_head(final, pre_logits=True).float(),
            TEXTURE: inner.mean(dim=(2, 3)),
            **({MIDDLE: _middle(inner).mean(dim=(2, 3))} if self.spec.middle else {}),
            LAYOUT: layout.flatten(1).float(),
            STYLE: (first.var(dim=(2, 3), correction=0) + 1e-6).sqrt(),
        }

    @torch.no_grad()
    def widths(self) -> dict[str, int]:
        blank = self.mean.new_zeros(1, 3, self.spec.size, self.spec.size)
        with _blaming_size(self.spec):
            return {name: view.shape[1] for name, view in self.views(blank).items()}

    def train_only_top(self, blocks: int) -> None:
        """Freeze all but the last `blocks` blocks and what follows them."""
        if self.spec.architecture in STAGE_WIDTHS:
            return
        groups = group_parameters(self.network, self.network.group_matcher(coarse=False), return_values=True)
        for layer in sorted(groups)[:-blocks]:
            for parameter in groups[layer]:
                parameter.requires_grad_(False)

    def save(self, folder: Path) -> None:
        write_json(folder / "encoder.json", asdict(self.spec))
        weights = {name: tensor.cpu().contiguous() for name, tensor in self.network.state_dict().items()}
        save_file(weights, folder / "weights.safetensors")

    @classmethod
    def load(cls, folder: Path, size: int | None = None) -> "Encoder":
        """A saved encoder, or the same one for inputs of another size."""
        spec, weights = EncoderSpec(**read_json(folder / "encoder.json")), folder / "weights.safetensors"
        if size is None or size == spec.size or not _is_resizable(spec.architecture):
            encoder = cls(spec)
            encoder.network.load_state_dict(load_file(weights))
            return encoder
        spec = replace(spec, size=size)
        with _blaming_size(spec):
            return cls(spec, build_network(spec.architecture, size, weights))


def build_network(architecture: str, size: int, weights: Path | bool = False) -> nn.Module:
    """Empty, with weights from a file, or (`True`) with the weights that timm downloads."""
    if architecture in STAGE_WIDTHS:
        return wide_resnet(architecture)
    config = timm.get_pretrained_cfg(architecture)
    resized = config and config.fixed_input_size and size != config.input_size[-1]
    options: dict[str, Any] = {"img_size": size} if resized else {}
    if _family(architecture) in ("vision_transformer", "deit"):
        options["weight_init"] = "skip"  # Weights always follow, and this start takes half a second.
    return timm.create_model(
        architecture,
        pretrained=bool(weights),
        pretrained_cfg_overlay={"file": str(weights), "custom_load": False} if isinstance(weights, Path) else None,
        num_classes=0,
        **options,
    )


def is_plain_transformer(architecture: str) -> bool:
    return _family(architecture) in ("vision_transformer", "deit", "eva")


def _family(architecture: str) -> str:
    return model_entrypoint(architecture).__module__.rpartition(".")[2] if timm.is_model(architecture) else ""


def _is_resizable(architecture: str) -> bool:
    config = timm.get_pretrained_cfg(architecture)
    return is_plain_transformer(architecture) or not (config and config.fixed_input_size)


@contextmanager
def _blaming_size(spec: EncoderSpec) -> Iterator[None]:
    try:
        yield
    except (AssertionError, RuntimeError, TypeError, ValueError) as error:
        if is_out_of_memory(error):
            raise
        raise UserError(
            f"{spec.architecture} can't take images of {spec.size} pixels ({error}). "
            "Change extract.size or dymatch.size, or set extract.views to false."
        ) from None


def _resampler(spec: EncoderSpec) -> Tensor:
    """Resizing and centre-cropping one axis, as a matrix: fast on any device, and it exports exactly."""
    uncropped = int(spec.size / spec.crop)
    mode = "bilinear" if spec.interpolation == "bilinear" else "bicubic"
    matrix = F.interpolate(torch.eye(spec.side)[None, None], (uncropped, spec.side), mode=mode, antialias=True)
    start = round((uncropped - spec.size) / 2)
    return matrix[0, 0, start : start + spec.size].contiguous()


def _standardise(maps: Tensor) -> Tensor:
    """Give each position the same say: a few of a transformer's tokens are far longer than the rest."""
    return F.layer_norm(maps.float().movedim(1, -1), maps.shape[1:2]).movedim(-1, 1)


def _middle(maps: Tensor) -> Tensor:
    """The central half of each axis. A cell or a part is usually framed there, and the rest is its setting."""
    height, width = maps.shape[2:]
    return maps[:, :, height // 4 : height - height // 4, width // 4 : width - width // 4]


def _averager(inputs: int, outputs: int, like: Tensor) -> Tensor:
    """Adaptive average pooling of one axis, as a matrix."""
    index, cell = torch.arange(inputs, device=like.device), torch.arange(outputs, device=like.device)[:, None]
    inside = (((index + 1) * outputs > cell * inputs) & (index * outputs < (cell + 1) * inputs)).float()
    return inside / inside.sum(dim=1, keepdim=True)
