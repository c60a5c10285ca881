"""A module that is nothing but the tensors it was fitted to."""

from pathlib import Path
from typing import Self

from safetensors.torch import load_file, save_file
from torch import Tensor, nn


class Fitted(nn.Module):
    def __init__(self, **tensors: Tensor) -> None:
        super().__init__()
        for name, tensor in tensors.items():
            self.register_buffer(name, tensor.clone().contiguous())

    def save(self, path: Path) -> None:
        save_file({name: tensor.contiguous() for name, tensor in self.state_dict().items()}, path, self.metadata())

    def metadata(self) -> dict[str, str] | None:
        return None

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**load_file(path))
