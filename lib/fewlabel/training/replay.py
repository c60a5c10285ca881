"""A whole training step as one CUDA graph, so that the GPU never waits for Python."""

from collections.abc import Callable

import torch
from torch import Tensor

WARM_UP = 3


class Replayed:
    """Runs `step` as it is a few times, then records it and replays the recording."""

    def __init__(self, step: Callable[..., None]) -> None:
        self.step, self.calls = step, 0
        self.graph, self.stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        self.inputs: list[Tensor] = []

    def __call__(self, *batch: Tensor) -> None:
        self.calls += 1
        if self.calls <= WARM_UP:
            self.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.stream):
                self.step(*batch)
            torch.cuda.current_stream().wait_stream(self.stream)
            return
        if not self.inputs:
            self.inputs = [tensor.clone() for tensor in batch]
            with torch.cuda.graph(self.graph, stream=self.stream):
                self.step(*self.inputs)
        for kept, tensor in zip(self.inputs, batch, strict=True):
            kept.copy_(tensor)
        self.graph.replay()
