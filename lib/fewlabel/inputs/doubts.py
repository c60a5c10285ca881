"""Trees whose folders can be read in more than one way."""

import re
from collections.abc import Collection

from .layout import folder_split, read_layout

_CAMERA = r"dcim|(?-i:[1-9]\d\d(?=_*[A-Z])[A-Z\d_]{5})|\d{3}_\d{4}|camera roll|new folder( \(\d+\))?"
_DATE = (
    r"(19|20)\d\d([-_. ]?(0[1-9]|1[0-2])([-_. ]?[0-3]\d)?)([-_ t].*)?"
    r"|[0-3]?\d[-_.][0-3]?\d[-_.](19|20)\d\d|(photos from )?(19|20)\d\d"
    r"|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-_. ](19|20)\d\d"
)
_BATCH = r"(batch|part|shard|chunk|images|imgs|roll|session|day|export)[-_ ]?\d+"
_STORAGE = re.compile(f"{_CAMERA}|{_DATE}|{_BATCH}", re.IGNORECASE)


def storage_folder(names: Collection[str]) -> str:
    """A class folder that is named as cameras and backups name theirs, if there is one."""
    return next((name for name in _classes(names, "auto") if _STORAGE.fullmatch(name)), "")


def doubt(names: Collection[str]) -> str:
    """Why the user must say how to read these relative file names, and the choice. Empty if it is clear."""
    usual, top, leaf = (_classes(names, folders) for folders in ("auto", "top", "leaf"))
    choice = (
        f"Choose --folders top for {_some(top)}, "
        + f"--folders leaf for {_some(leaf)}, " * (leaf != top)
        + "or --folders none if the folders are not classes."
    )
    if folder := storage_folder(names):
        return f"The folder {folder} is named like a camera's folder, a date or a batch, and not like a class. {choice}"
    inner = read_layout(names, "leaf")
    for name, (_, label) in read_layout(names, "top").items():
        if label != inner[name][1]:
            return f"The folders are nested, so {name} could be {label!r} or {inner[name][1]!r}. {choice}"
    for folder in top:
        # A `test/` or `val/` of loose images is usual beside classes, unless it would leave only one.
        if folder_split(folder) and folder not in usual and (len(usual) < 2 or folder.lower() not in ("test", "val")):
            return f"The folder {folder} could be a class or a split. {choice} --folders auto takes it for a split."
    return ""


def _classes(names: Collection[str], folders: str) -> list[str]:
    return sorted({label for _, label in read_layout(names, folders).values() if label})


def _some(classes: list[str]) -> str:
    return f"the class{'es' * (len(classes) > 1)} {', '.join(classes[:5])}{' and more' * (len(classes) > 5)}"
