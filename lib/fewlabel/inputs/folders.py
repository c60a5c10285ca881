"""Which files in a folder or a zip are inputs."""

import os
from collections.abc import Iterator
from pathlib import Path

from ..errors import UserError
from .archives import is_zip, members

CONTAINERS = (".parquet", ".npy", ".npz")
PICTURES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".jp2", ".png", ".apng", ".webp", ".avif", ".heic", ".heif"),
    *(".hif", ".tif", ".tiff", ".bmp", ".gif", ".pbm", ".pgm", ".ppm", ".pnm"),
    # These can't be read, but they are images, so the user should see them among the skipped.
    *(".svg", ".psd", ".eps", ".ico", ".tga", ".jxl", ".exr", ".dcm"),
    *(".dng", ".raw", ".cr2", ".cr3", ".nef", ".arw", ".orf", ".raf", ".rw2"),
)
_INPUTS = frozenset(PICTURES + CONTAINERS)
_LITTER = frozenset({"__macosx", "__pycache__", "@eadir", "$recycle.bin", "system volume information"})
_NOTES = frozenset({"license", "licence", "readme", "copying", "notice", "makefile", "icon\r"})


def input_files(path: Path) -> dict[str, str]:
    """The location of every input by its relative name, sorted. A single file goes by its own name."""
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    if is_zip(path):
        return dict(sorted(_unzipped(path)))
    found = _walk(str(path), "", frozenset()) if path.is_dir() else [(printable(path.name), str(path))]
    return dict(sorted(found))


def printable(name: str) -> str:
    """A file name that can be written as UTF-8, whatever bytes the file system holds."""
    return name if name.isascii() else os.fsencode(name).decode("utf-8", "backslashreplace")


def _walk(folder: str, prefix: str, ancestors: frozenset[str]) -> Iterator[tuple[str, str]]:
    real = os.path.realpath(folder)
    if real in ancestors:  # A link back up the tree.
        return
    try:
        entries = list(os.scandir(folder))
    except OSError as error:
        raise UserError(f"Can't list the folder {folder}: {error.strerror}.") from None
    for entry in entries:
        if _is_litter(entry.name):
            continue
        if _is_folder(entry):
            yield from _walk(entry.path, f"{prefix}{printable(entry.name)}/", ancestors | {real})
        elif _is_input(entry.name):
            yield prefix + printable(entry.name), entry.path


def _unzipped(path: Path) -> Iterator[tuple[str, str]]:
    """Zipping a folder puts its name before every path, and that is dropped."""
    kept = {parts: member for parts, member in members(path).items() if not any(map(_is_litter, parts))}
    wrapped = len({parts[0] for parts in kept}) == 1 and all(len(parts) > 1 for parts in kept)
    return (("/".join(parts[wrapped:]), member) for parts, member in kept.items() if _is_input(parts[-1]))


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name.lower() in _LITTER


def _is_input(name: str) -> bool:
    name = name.lower()
    return name[name.rfind(".") :] in _INPUTS if "." in name else name not in _NOTES


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # A link to itself.
        return False
