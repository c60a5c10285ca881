"""What the folders of a tree say about its images: their split and their class."""

import re
import unicodedata
from collections.abc import Collection
from itertools import takewhile

_SPLITS = {
    **dict.fromkeys(("train", "training", "labeled", "labelled"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
    **dict.fromkeys(("unlabeled", "unlabelled"), "unlabeled"),
}


def class_name(text: str) -> str:
    """One spelling for accents, which macOS stores decomposed, and for spaces."""
    return unicodedata.normalize("NFC", text.strip().replace("\N{NO-BREAK SPACE}", " "))


def folder_split(folder: str) -> str:
    """train, val, test or unlabeled; empty for any other name."""
    return _SPLITS.get(folder.lower(), "")


def named_split(name: str) -> str:
    """The split in a name such as `test-00000-of-00001.parquet` or `x_train`."""
    return next(filter(None, map(folder_split, re.split(r"[\W_\d]+", name))), "")


def read_layout(names: Collection[str], folders: str = "auto") -> dict[str, tuple[str, str]]:
    """The (split, class) of each relative file name. Either may be empty. `folders` is as `ingest.folders`."""
    holders = {name.rpartition("/")[0] for name in names}
    chains = _unwrap({folder: folder.split("/") if folder else [] for folder in holders})
    # The folders, such as the top or `train/`, that hold class folders.
    parents = {tuple(takewhile(folder_split, chain)) for chain in chains.values() if _classes(chain)}
    places = {folder: _place(chain, parents, folders) for folder, chain in chains.items()}
    return {name: places[name.rpartition("/")[0]] for name in names}


def _unwrap(chains: dict[str, list[str]]) -> dict[str, list[str]]:
    """Drop outer folders that hold only the real tree, as unpacking an archive leaves them."""
    while chains and all(len(chain) > 1 for chain in chains.values()):
        outer, *others = {chain[0] for chain in chains.values()}
        if others or folder_split(outer):
            break
        chains = {folder: chain[1:] for folder, chain in chains.items()}
    return chains


def _classes(chain: list[str]) -> list[str]:
    return [class_name(folder) for folder in chain if not folder_split(folder)]


def _place(chain: list[str], parents: set[tuple[str, ...]], folders: str) -> tuple[str, str]:
    splits, classes = list(filter(None, map(folder_split, chain))), _classes(chain)
    if "unlabeled" in splits:
        return "unlabeled", ""
    # Beside `bus/` and `car/`, a `train/` that holds only images is the vehicle.
    # Of a `valid/` or `test/`, only the user can say that it is a class.
    beside_classes = tuple(chain[:-1]) in parents and tuple(chain) not in parents
    if chain and not classes and beside_classes and (folders in ("top", "leaf") or chain[-1].lower() == "train"):
        splits, classes = splits[:-1], chain[-1:]
    classes = [] if folders in ("none", "metadata") else classes[-1:] if folders == "leaf" else classes
    return splits[0] if splits else "", classes[0] if classes else ""
