"""A network with its preprocessing: stored pixels in, views out."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import InitVar, asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from timm.models import group_parameters
from torch import Tensor, nn
from torch.nn import functional as F

from ..errors import UserError, is_out_of_memory
from ..features.views import LAYOUT, MIDDLE, OBJECT, STYLE, TEXTURE
from ..storage.files import read_json, write_json
from .agreement import agrees, noise
from .architectures import build_network, is_resizable
from .hardware import apple_gpu, describe_device, device, fuses_attention, uses_bf16, uses_int8
from .names import STAGE_WIDTHS
from .shortcuts import has_shortcuts, take_shortcuts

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
    scale: dict[str, tuple[float, float]] | None = None
    """The pool's black and white for samples deeper than 8 bits. Without it, each image has its own."""
    arguments: dict[str, Any] | None = None
    """For timm, where a published model departs from its architecture."""
    middle: InitVar[bool] = True
    """Models of format 3 hold this key, which always equals `views`."""


class Encoder(nn.Module):
    mean: Tensor
    std: Tensor
    resampler: Tensor

    def __init__(self, spec: EncoderSpec, network: nn.Module | None = None) -> None:
        super().__init__()
        self.spec = spec
        self.network: Any = build_network(spec.architecture, spec.size, spec.arguments) if network is None else network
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

    @property
    def hardware(self) -> str:
        """Where its inference runs, and at what precision."""
        return describe_device(self.spec.int8)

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
        if gpu := apple_gpu():
            offloaded, trial = Offloaded(self, gpu), noise(1, 3, self.spec.size, self.spec.size)
            with torch.no_grad(), blaming_size(self.spec):
                expected = self(trial)
            if agrees(lambda: offloaded(trial), expected, "The backbone runs on the CPU, not on the Apple GPU."):
                return offloaded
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
            MIDDLE: _middle(inner).mean(dim=(2, 3)),
            LAYOUT: layout.flatten(1).float(),
            STYLE: (first.var(dim=(2, 3), correction=0) + 1e-6).sqrt(),
        }

    @torch.no_grad()
    def widths(self) -> dict[str, int]:
        blank = self.mean.new_zeros(1, 3, self.spec.size, self.spec.size)
        with blaming_size(self.spec):
            return {name: view.shape[1] for name, view in self.views(blank).items()}

    def train_only_top(self, blocks: int) -> None:
        """Freeze all but the last `blocks` blocks and what follows them."""
        if self.spec.architecture in STAGE_WIDTHS:
            return
        groups = group_parameters(self.network, self.network.group_matcher(coarse=False), return_values=True)
        for layer in sorted(groups)[:-blocks]:
            for parameter in groups[layer]:
                parameter.requires_grad_(False)

    def save(self, folder: Path, precision: torch.dtype | None = None) -> None:
        write_json(folder / "encoder.json", asdict(self.spec))
        weights = {name: tensor.to("cpu", precision).contiguous() for name, tensor in self.network.state_dict().items()}
        save_file(weights, folder / "weights.safetensors")

    @classmethod
    def load(cls, folder: Path, size: int | None = None) -> "Encoder":
        """A saved encoder, or the same one for inputs of another size."""
        spec = EncoderSpec(**read_json(folder / "encoder.json"))
        return _rebuilt(spec, load_file(folder / "weights.safetensors"), size)

    def resized(self, size: int | None = None) -> "Encoder":
        """A copy, for inputs of another size if the architecture allows one."""
        return _rebuilt(self.spec, self.network.state_dict(), size)


class Offloaded(Encoder):
    """For inference on a GPU that nothing else uses. It takes and gives tensors on the CPU."""

    turn = Lock()
    """Apple's GPU crashes when threads share it."""

    def __init__(self, encoder: Encoder, gpu: torch.device) -> None:
        super().__init__(encoder.spec, deepcopy(encoder.network))
        self.gpu = gpu

    @property
    def hardware(self) -> str:
        return "Apple GPU, fp32"

    def _views(self, images: Tensor) -> dict[str, Tensor]:
        with self.turn:
            if next(self.network.parameters()).device.type != self.gpu.type:
                with torch.inference_mode(False):
                    self.network.to(self.gpu)
            return {name: view.cpu() for name, view in super()._views(images.to(self.gpu)).items()}


@torch.random.fork_rng([])  # Later draws must not depend on whether an encoder came from disk or from memory.
def _rebuilt(spec: EncoderSpec, weights: dict[str, Tensor], size: int | None) -> Encoder:
    if size is None or size == spec.size or spec.architecture in STAGE_WIDTHS or not is_resizable(spec.architecture):
        encoder = Encoder(spec)
        encoder.network.load_state_dict(weights)
        return encoder
    spec = replace(spec, size=size)
    with blaming_size(spec):
        return Encoder(spec, build_network(spec.architecture, size, spec.arguments, {"state_dict": dict(weights)}))


@contextmanager
def blaming_size(spec: EncoderSpec) -> Iterator[None]:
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
