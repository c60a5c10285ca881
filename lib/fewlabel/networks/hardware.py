"""Where networks run, and at what precision."""

import os
import warnings
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional as F

from ..errors import UserError, first_line, notice
from .agreement import agrees, noise
from .int8 import Int8Linear

_NO_GPU = "PyTorch can't use the GPU, so it runs on the CPU."


@cache
def device() -> torch.device:
    """An NVIDIA GPU, if there is one that works."""
    with warnings.catch_warnings(record=True, action="always") as faults:
        available = torch.cuda.is_available()
    if not available:
        for fault in faults or ():
            notice(f"{_NO_GPU} The cause: {first_line(Warning(fault.message))}")
        return torch.device("cpu")
    gpu = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
    if agrees(lambda: _trial(gpu), _trial(torch.device("cpu")), _NO_GPU):
        return gpu
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:  # Ranks on GPUs and ranks on CPUs would wait for each other forever.
        raise UserError(f"Under torchrun each process needs a working GPU, and {gpu} is not one.")
    return torch.device("cpu")


def _trial(place: torch.device) -> Tensor:
    maps = F.conv2d(noise(2, 3, 8, 8).to(place), noise(4, 3, 3, 3).to(place))
    return maps @ maps


def apple_gpu() -> torch.device | None:
    """Only pretrained networks use it, and only for inference."""
    return torch.device("mps") if torch.backends.mps.is_available() else None


@cache
def uses_bf16() -> bool:
    """Only where the hardware has instructions for it: emulated, it is many times slower."""
    if device().type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


@cache
def uses_int8() -> bool:
    """On x86 from AVX2 on, unless it has bf16, which is as fast and more exact."""
    has_kernels = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512") and torch.backends.mkldnn.is_available()
    return device().type == "cpu" and has_kernels and not uses_bf16() and _int8_works()


def _int8_works() -> bool:
    """Its kernels are private to PyTorch, so any release may change them."""
    weight, bias, tokens = noise(96, 64).sub(0.5).split([64, 1, 31])
    exact = F.linear(tokens[None], weight, bias[0])
    return agrees(lambda: Int8Linear(weight, bias[0])(tokens[None]), exact, "The backbone runs in fp32, not in int8.")


@cache
def fuses_attention() -> bool:
    """On a CPU, PyTorch's fused kernel gains from bf16 only through AMX. Plain products are twice as fast."""
    return device().type == "cuda" or not uses_bf16() or torch.cpu._is_amx_tile_supported()


def autocast() -> torch.autocast:
    # Cached casts would go stale in a replayed CUDA graph.
    return torch.autocast(device().type, torch.bfloat16, uses_bf16(), cache_enabled=False)


def keep_freed_memory() -> None:
    """Spare each layer the page faults of fresh memory, which take a sixth of a CPU's time.

    glibc stops returning blocks to the system once a larger one, of up to 32 MiB, has been freed.
    """
    torch.empty(31 << 20, dtype=torch.uint8)


def describe_device(int8: bool = False) -> str:
    name = torch.cuda.get_device_name(device()) if device().type == "cuda" else "cpu"
    return f"{name}, {'bf16' if uses_bf16() else 'fp32'}{' and int8' if int8 and uses_int8() else ''}"
