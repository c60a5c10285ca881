"""The images of a job, each placed in the pool or the test set."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import UserError
from .builtin import BUILT_IN, built_in
from .digests import UNREADABLE, file_digests
from .folders import input_files
from .items import Item
from .layout import read_layout
from .metadata import metadata_files, read_metadata
from .sheets import missing_note
from .sources import file_items


class Tree:
    """The items in some files, with the split and class that their folders give them."""

    def __init__(self, files: dict[str, str], digest_cache: Path | None, folders: str, hashed: bool) -> None:
        self._files = files
        self._digests = file_digests(files, digest_cache) if hashed else dict.fromkeys(files, "")
        self._layout = read_layout(files, folders)
        self._described, missing = read_metadata(files) if folders == "metadata" else ({}, [])
        self.notes = [missing_note(missing)] if missing else []

    def __iter__(self) -> Iterator[Item]:
        for name, location in self._files.items():
            split, label = self._layout[name]
            digest = self._digests[name]
            for item in file_items(name, location, "" if digest == UNREADABLE else digest):
                item.split = item.split or split
                if item.name == name:  # A file of many images brings its own labels or none.
                    item.label = self._described.get(name, label)
                yield item


class Dataset:
    """Items whose split is `pool` or `test`. It streams, and can be iterated more than once."""

    def __init__(
        self,
        images: Path | str,
        test: Path | None,
        digest_cache: Path | None,
        downloads: Path,
        folders: str = "auto",
        hashed: bool = True,
    ) -> None:
        """`images` is a path, or the name of a built-in set. `folders` is as `ingest.folders`.

        Unless they are `hashed`, image files are only listed, and their items have no digest.
        """
        self._test = _test_tree(test, digest_cache, folders, hashed) if test else None
        self.notes: list[str] = []
        if self._test and not any(item.label for item in self._test):
            raise UserError(f"The test set {test} has no labelled images. Give it one folder per class.")
        self._images: Iterable[Item]
        if isinstance(images, Path):
            self._images = tree = Tree(pool_files(images, test), digest_cache, folders, hashed)
            self.notes = tree.notes
        elif images in BUILT_IN:
            self._images = built_in(images, downloads)
        else:
            raise UserError(f"{images} is neither a path that exists nor one of {', '.join(BUILT_IN)}.")
        kinds = [(item.split, bool(item.label)) for item in self._images]
        self._count = len(kinds) + sum(1 for _ in self._test or ())
        self._held_out = "test" if test or ("test", True) in kinds else "val"
        if set(kinds) == {(self._held_out, True)}:  # The user pointed at this split, so it is their pool.
            self._held_out = "nothing"

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Item]:
        for item in self._images:
            # An image without a label can't be scored, so it joins the pool and gets a prediction.
            split = "test" if item.label and item.split == self._held_out else "pool"
            replaced = split == "test" and self._test
            source = UserError("another test set was given") if replaced else item.source
            yield Item(item.name, source, item.label, split, "" if replaced else item.digest)
        for item in self._test or ():
            if item.label:
                yield Item(item.name, item.source, item.label, "test", item.digest)
            else:
                fault = item.source if isinstance(item.source, UserError) else UserError("it has no class")
                yield Item(item.name, fault, split="test")


def _test_tree(test: Path, digest_cache: Path | None, folders: str, hashed: bool) -> Tree:
    """A test set always has classes, even where the pool's folders give none."""
    files = input_files(test.absolute())
    unnamed = folders == "none" or (folders == "metadata" and not metadata_files(files))
    return Tree(files, digest_cache, "auto" if unnamed else folders, hashed)


def pool_files(images: Path, test: Path | None) -> dict[str, str]:
    """The input files of `images`, less a test set that lies among them."""
    files = input_files(images.absolute())
    if test is None or not test.resolve().is_relative_to(images.resolve()):
        return files
    if test.samefile(images):
        raise UserError(f"{test} is given as both the images and the test set.")
    inside = test.resolve().relative_to(images.resolve()).as_posix() + "/"
    return {name: location for name, location in files.items() if not f"{name}/".startswith(inside)}
