"""What the folders of a tree say about its images: their split and their class."""

import re
import unicodedata
from collections.abc import Collection

_SPLITS = {
    **dict.fromkeys(("train", "training", "labeled", "labelled"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
    **dict.fromkeys(("unlabeled", "unlabelled"), "unlabeled"),
}


def class_name(text: str) -> str:
    """One spelling for accents, which macOS stores decomposed."""
    return unicodedata.normalize("NFC", text.strip())


def folder_split(folder: str) -> str:
    """train, val, test or unlabeled; empty for any other name."""
    return _SPLITS.get(folder.lower(), "")


def named_split(name: str) -> str:
    """The split in a name such as `test-00000-of-00001.parquet` or `x_train`."""
    return next(filter(None, map(folder_split, re.split(r"[\W_\d]+", name))), "")


def read_layout(names: Collection[str]) -> dict[str, tuple[str, str]]:
    """The (split, class) of each relative file name. Either may be empty."""
    folders = {name.rpartition("/")[0] for name in names}
    chains = _unwrap({folder: folder.split("/") if folder else [] for folder in folders})
    # Beside `bus/` and `car/`, a `train/` that holds only images is the vehicle.
    has_classes = any(chain and not folder_split(chain[0]) for chain in chains.values())
    train_is_class = has_classes and not any(
        len(chain) > 1 and chain[0].lower() == "train" for chain in chains.values()
    )
    places = {folder: _place(chain, train_is_class) for folder, chain in chains.items()}
    return {name: places[name.rpartition("/")[0]] for name in names}


def _unwrap(chains: dict[str, list[str]]) -> dict[str, list[str]]:
    """Drop outer folders that hold only the real tree, as unpacking an archive leaves them."""
    while chains and all(len(chain) > 1 for chain in chains.values()):
        outer, *others = {chain[0] for chain in chains.values()}
        if others or folder_split(outer):
            break
        chains = {folder: chain[1:] for folder, chain in chains.items()}
    return chains


def _place(chain: list[str], train_is_class: bool) -> tuple[str, str]:
    split = ""
    if chain and folder_split(chain[0]) and not (train_is_class and chain[0].lower() == "train"):
        split, chain = folder_split(chain[0]), chain[1:]
    # Further down, as in `train/unlabeled/`, `cat/test/` or `test/test/cat/`.
    inner = [folder_split(folder) for folder in chain]
    if "unlabeled" in (split, *inner):
        return "unlabeled", ""
    classes = [folder for folder, kind in zip(chain, inner, strict=True) if not kind]
    if not classes and chain and chain[-1].lower() == "train":
        return split, chain[-1]
    return split or next(filter(None, inner), ""), class_name(classes[0]) if classes else ""
