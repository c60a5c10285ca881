"""Putting a finished folder in the place of an earlier one."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import UserError
from .files import remove, replacing

_LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")


def files_in(folder: Path) -> list[str]:
    """All that would be lost with a folder, by relative path."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file, not a folder.")
    files = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return sorted(path.relative_to(folder).as_posix() for path in files if path.name not in _LITTER)


@contextmanager
def replacing_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty draft. What `folder` holds is deleted only once the draft has taken its place."""
    folder = folder.resolve()
    if Path.cwd().is_relative_to(folder):
        raise UserError(f"{folder} is the working folder, so it can't be replaced. Name a folder inside it.")
    with replacing(folder) as draft:
        draft.mkdir()
        yield draft
        earlier = draft.with_name(f"{draft.name}-earlier")
        if folder.exists():
            folder.rename(earlier)
    remove(earlier)
