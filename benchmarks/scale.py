"""Time, memory and accuracy from `cluster` to the end of `match`, on synthetic features."""

import resource
import tempfile
from pathlib import Path

import numpy as np
import typer
from projects import configure, fewlabel

from fewlabel.matching.matched import Matched
from fewlabel.storage.arrays import pieces
from fewlabel.storage.files import read_json, write_json

WIDTH, LATENT, MODES = 384, 24, 8


def main(images: int = 1_000_000, classes: int = 10) -> None:
    with tempfile.TemporaryDirectory() as work:
        data = Path(work, "data")
        configure(Path(work))
        truth = write_inputs(data, images, classes)
        fewlabel("stage", "fingerprint", cwd=data.parent)
        seconds = {name: fewlabel("stage", name, cwd=data.parent) for name in ("cluster", "subset", "dam", "match")}
        accuracy = np.mean(Matched.load(data / "match/matched.safetensors").logits.argmax(axis=1) == truth)
        print(
            f"{images:,} vectors, {classes:,} classes: {sum(seconds.values()):.0f} s",
            f"({', '.join(f'{name} {time:.0f}' for name, time in seconds.items())}),",
            f"peak {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6:.1f} GB,",
            f"recall {read_json(data / 'cluster/metrics.json')['neighbour_recall']:.3f}, accuracy {accuracy:.3f}",
        )


def write_inputs(data: Path, images: int, classes: int) -> np.ndarray:
    """Each class is a few overlapping blobs, which vary mostly along a few directions, as real features do."""
    random = np.random.default_rng(0)
    for folder in ("ingest", "labels", "extract/pool", "extract/backbone"):
        (data / folder).mkdir(parents=True)
    centres = random.normal(size=(classes, 1, WIDTH)) + random.normal(size=(classes, MODES, WIDTH)) * 0.7
    directions, truth = random.normal(size=(LATENT, WIDTH)) * 0.25, np.arange(images) % classes
    with (data / "extract/pool/features.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (images, WIDTH)})
        for rows in pieces(images, 20_000):
            size = len(truth[rows])
            spread = random.normal(size=(size, LATENT)) @ directions + random.normal(size=(size, WIDTH))
            file.write((centres[truth[rows], random.integers(MODES, size=size)] + spread).astype("<f4").tobytes())
    write_json(data / "extract/pool/views.json", {"object": WIDTH})
    write_json(data / "labels/classes.json", [str(label) for label in range(classes)])
    np.save(data / "labels/given.npy", np.where(np.arange(images) < 4 * classes, truth, -1))
    np.save(data / "ingest/pool.npy", np.empty((0, 8, 8, 3), np.uint8))
    return truth


if __name__ == "__main__":
    typer.run(main)
