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


def autocast() -> torch.autocast:
    # Cached casts would go stale in a replayed CUDA graph.
    return torch.autocast(device().type, torch.bfloat16, uses_bf16(), cache_enabled=False)


def describe_device() -> str:
    name = torch.cuda.get_device_name(device()) if device().type == "cuda" else "cpu"
    return f"{name}, {'bf16' if uses_bf16() else 'fp32'}"
