"""Working as one of several processes under torchrun. Alone, each function does the obvious thing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor
from torch import distributed as dist

from .hardware import device


@contextmanager
def joined() -> Iterator[None]:
    if "RANK" not in os.environ:
        yield
        return
    if device().type == "cuda":
        torch.cuda.set_device(device())
    dist.init_process_group("nccl" if device().type == "cuda" else "gloo")
    try:
        yield
    finally:
        dist.destroy_process_group()


def rank() -> int:
    return dist.get_rank() if dist.is_initialized() else 0


def count() -> int:
    return dist.get_world_size() if dist.is_initialized() else 1


def wait() -> None:
    if dist.is_initialized():
        dist.barrier()


def gather(values: Tensor) -> Tensor:
    """Every rank's rows, in rank order."""
    if count() == 1:
        return values
    parts = [torch.empty_like(values) for _ in range(count())]
    dist.all_gather(parts, values.contiguous())
    return torch.cat(parts)


def mine(size: int) -> slice:
    """This rank's rows of a global batch."""
    share = size // count()
    return slice(rank() * share, (rank() + 1) * share)
