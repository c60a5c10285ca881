"""A quick check of a faster way to compute, against the plain one on the CPU."""

from collections.abc import Callable

import torch
from torch import Tensor

from ..errors import first_line, notice

TOLERANCE = 0.05
"""Of the error's length, as a share of the result's. Rounding stays well under it, and a broken kernel far over."""


def agrees(faster: Callable[[], Tensor], expected: Tensor, otherwise: str) -> bool:
    """Whether `faster` runs and gives what is expected. If not, the user is told `otherwise`, and why."""
    try:
        with torch.no_grad():
            error = float((faster().float().cpu() - expected).norm() / expected.norm())
    except Exception as fault:  # Drivers, compilers and private kernels share no error type.
        cause = first_line(fault)
    else:
        if error < TOLERANCE:
            return True
        cause = f"a trial's result was off by {error:.0%}"
    notice(f"{otherwise} The cause: {cause}")
    return False


def noise(*shape: int) -> Tensor:
    """The same values from 0 to 1 each time, drawn without touching the caller's chance."""
    return torch.rand(shape, generator=torch.Generator().manual_seed(0))
