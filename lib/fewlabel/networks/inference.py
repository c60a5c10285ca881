"""Running a network over many images."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import torch
from torch import Tensor

from ..progress import progress
from ..storage.arrays import pieces
from .hardware import autocast, device, keep_freed_memory

Network = Callable[[Tensor], Tensor]


def batch_size() -> int:
    return 256 if device().type == "cuda" else 8  # A small batch stays in a CPU's cache.


def run_batches(network: Network, batches: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Each batch's output, in order. Whole batches run side by side, which beats sharing one among cores."""
    threads = torch.get_num_threads()
    workers = 3 if device().type == "cuda" else threads

    def run(batch: np.ndarray) -> np.ndarray:
        with torch.inference_mode(), autocast():
            return network(torch.from_numpy(np.array(batch)).to(device())).float().cpu().numpy()

    keep_freed_memory()
    running: deque[Future[np.ndarray]] = deque()
    try:
        with ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            for batch in batches:
                running.append(pool.submit(run, batch))
                if len(running) > 2 * workers:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
    finally:
        torch.set_num_threads(threads)


def run_rows(network: Network, inputs: np.ndarray, rows: np.ndarray, what: str) -> Iterator[np.ndarray]:
    """The outputs for some rows, a batch at a time.

    Every batch has the same shape, so that a row's output does not depend on what else is run.
    """
    size = batch_size() if inputs.ndim == 4 else 1024
    batches = (inputs[np.resize(rows[piece], size)] for piece in pieces(len(rows), size))
    with progress(what, total=len(rows)) as bar:
        for index, outputs in enumerate(run_batches(network, batches)):
            outputs = outputs[: len(rows) - index * size]
            bar.update(len(outputs))
            yield outputs
