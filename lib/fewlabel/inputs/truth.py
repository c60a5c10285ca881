"""The labels that came with the images, read back from a packed folder."""

from pathlib import Path

import numpy as np

from .manifest import Manifest
from .tables import iter_csv


def read_truth(folder: Path, split: str) -> dict[str, str]:
    """Label by path, for `pool` or `test`."""
    return {line["path"]: line["label"] for line in iter_csv(folder / "truth.csv") if line["split"] == split}


def scored_rows(folder: Path, split: str) -> tuple[np.ndarray, list[str]]:
    """The rows of the pool or the test set that are fair to score, and the true class of each.

    Copies count once. Copies with conflicting labels, and test images that are in the pool, don't count.
    """
    manifest = Manifest.read(folder / f"{split}.csv")
    labels = manifest.row_labels(read_truth(folder, split))
    if split == "test":
        for line in iter_csv(folder / "duplicates.csv"):
            if line["kind"] == "leak":
                labels.pop(manifest.row_of[line["path"]], None)
    return np.fromiter(labels, np.int64, len(labels)), list(labels.values())
