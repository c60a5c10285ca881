"""Time, memory and accuracy of a large pool of synthetic features, from `cluster` to the end of `match`."""

import resource
import time
from collections.abc import Callable
from typing import TypeVar

import numpy as np
import typer
from joblib.externals.loky import get_reusable_executor

from fewlabel import Pool
from fewlabel.storage.arrays import pieces

WIDTH, LATENT, MODES = 384, 24, 8

T = TypeVar("T")


def main(images: int = 1_000_000, classes: int = 10) -> None:
    vectors, truth = synthetic(images, classes)
    pool, seconds = Pool.from_features(vectors), {}

    def timed(name: str, work: Callable[[], T]) -> T:
        started = time.perf_counter()
        done = work()
        seconds[name] = time.perf_counter() - started
        return done

    structure, _ = timed("cluster", pool.prepare)
    get_reusable_executor(reuse=True).shutdown()  # FAISS's process is counted only once it has ended.
    result = timed("fit", lambda: pool.fit({row: truth[row] for row in range(4 * classes)}))
    timed("cross-check", lambda: result.expected_accuracy)
    ours, faiss = (resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    print(
        f"{images:,} vectors, {classes:,} classes: {sum(seconds.values()):.0f} s",
        f"({', '.join(f'{name} {time:.1f}' for name, time in seconds.items())}),",
        f"CPU {sum(use.ru_utime + use.ru_stime for use in (ours, faiss)):.0f} s with start-up,",
        f"peak {ours.ru_maxrss / 1e6:.1f} GB and {faiss.ru_maxrss / 1e6:.1f} GB in FAISS's process,",
        f"recall {structure.recall:.3f}, accuracy {np.mean(np.array(result.labels, int) == truth):.3f}",
    )


def synthetic(images: int, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Each class is a few overlapping blobs, which vary mostly along a few directions, as real features do."""
    random = np.random.default_rng(0)
    centres = random.normal(size=(classes, 1, WIDTH)) + random.normal(size=(classes, MODES, WIDTH)) * 0.7
    directions, truth = random.normal(size=(LATENT, WIDTH)) * 0.25, np.arange(images) % classes
    vectors = np.empty((images, WIDTH), np.float32)
    for rows in pieces(images, 20_000):
        size = len(truth[rows])
        spread = random.normal(size=(size, LATENT)) @ directions + random.normal(size=(size, WIDTH))
        vectors[rows] = centres[truth[rows], random.integers(MODES, size=size)] + spread
    return vectors, truth


if __name__ == "__main__":
    typer.run(main)
