"""Where networks run, and at what precision."""

import os
from functools import cache

import torch


@cache
def device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
    return torch.device("cpu")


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
    return device().type == "cpu" and has_kernels and not uses_bf16()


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
