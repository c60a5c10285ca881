"""Public data sets by name."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..errors import UserError
from .items import Item

BUILT_IN = ("digits", "cifar10", "cifar100", "svhn", "stl10")


def built_in(name: str, downloads: Path) -> list[Item]:
    """The pool and test images of a set in BUILT_IN."""
    if name == "digits":
        return _digits()
    try:
        return list(_torchvision(name, downloads))
    except (OSError, RuntimeError) as error:
        raise UserError(
            f"Can't download {name} ({error}). Check the connection and run again, "
            f"or put torchvision's files for it in {downloads}."
        ) from None


def _digits() -> list[Item]:
    from sklearn.datasets import load_digits
    from sklearn.model_selection import train_test_split

    digits = load_digits()
    images = (digits.images * 255 / 16).round().astype(np.uint8)
    parts = train_test_split(np.arange(len(images)), test_size=450, stratify=digits.target, random_state=0)
    return [
        Item(f"digits/{index:04d}", images[index], str(digits.target[index]), split)
        for split, part in zip(("pool", "test"), parts, strict=True)
        for index in sorted(part)
    ]


def _torchvision(name: str, downloads: Path) -> Iterator[Item]:
    from torchvision import datasets

    load = getattr(datasets, name.upper())
    for part in ("train", "unlabeled", "test") if name == "stl10" else ("train", "test"):
        if name.startswith("cifar"):
            data = load(str(downloads), train=part == "train", download=True)
            targets = data.targets
        else:
            data = load(str(downloads), split=part, download=True)
            targets = data.labels
        classes = getattr(data, "classes", "0123456789")  # SVHN names none.
        for index, (image, target) in enumerate(zip(data.data, targets, strict=True)):
            label = classes[target] if target >= 0 else ""
            yield Item(f"{part}/{index:05d}", image, label, "test" if part == "test" else "pool")
