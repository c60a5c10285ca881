"""A run's whole state in one safetensors file, so that a killed run carries on as if it never stopped."""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from ..storage.files import replacing


def save_checkpoint(path: Path, step: int, tensors: list[Tensor]) -> None:
    state = {str(index): tensor.detach().cpu().contiguous() for index, tensor in enumerate(tensors)}
    with replacing(path) as draft:
        save_file(state | {"step": torch.tensor(step)}, draft)


@torch.no_grad()
def load_checkpoint(path: Path, tensors: list[Tensor]) -> int:
    """Fill `tensors` in place, and return the number of steps done."""
    state = load_file(path)
    for index, tensor in enumerate(tensors):
        tensor.copy_(state[str(index)])
    return int(state["step"])
