"""`torch.compile`, where it works."""

from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor

from ..networks.agreement import agrees, noise
from ..networks.hardware import device


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    return torch.compile(function, dynamic=False) if can_compile() else function


@cache
def can_compile() -> bool:
    """It needs a C compiler, also for a GPU, and says so only when the compiled function is first called."""

    def trial(values: Tensor) -> Tensor:
        return values.sin() + 1

    values = noise(8)
    return agrees(lambda: torch.compile(trial)(values.to(device())), trial(values), "Training runs uncompiled.")
