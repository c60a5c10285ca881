"""Images as files in folders named for their classes, on any file system."""

import hashlib
import io
import re
import shutil
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from ..errors import UserError
from ..inputs.archives import Member
from ..inputs.depth import Scale
from ..inputs.folders import PICTURES
from ..inputs.items import Item
from ..inputs.samples import array_samples
from ..storage.files import file_digest

# fewlabel reads nothing under `unlabeled/` as a class.
UNKNOWN, DOUBTFUL = "unlabeled/unknown", "unlabeled/doubtful"
_UNSAFE = re.compile(r'[\\/:*?"<>|\x00-\x1f]|^\.+|[. ]+$')
_DEVICE = re.compile(r"(con|prn|aux|nul|(com|lpt)[\d¹²³]) *(\.|$)", re.IGNORECASE)
_CLASS_BYTES, _STEM_BYTES = 100, 200


def folder_names(classes: Iterable[str]) -> dict[str, str]:
    """A folder of its own for each class. A class whose name is fit for one has the first claim on it."""
    folders, taken = {}, {"unlabeled"}
    for name in sorted(set(classes), key=lambda name: (_safe(name, _CLASS_BYTES) != name, name)):
        folder = _safe(name, _CLASS_BYTES)
        while _folded(folder) in taken:
            folder += f"-{hashlib.sha256(name.encode()).hexdigest()[:6]}"
        taken.add(_folded(folder))
        folders[name] = folder
    return folders


class FileWriter:
    """Writes images under a folder, each by a name of its own: a second `a.jpg` becomes `a-2.jpg`."""

    def __init__(self, root: Path, scale: Scale | None = None, taken: Iterable[str] = ()) -> None:
        self._root, self._scale = root, scale or {}
        self._taken = set(map(_folded, taken))
        self._numbers: dict[str, int] = {}

    def write(self, item: Item, folder: str) -> str:
        """Return where it went, relative to the root. Files are copied as they are, and arrays become PNGs."""
        name, content = PurePosixPath(PurePosixPath(item.name).name), self._content(item)
        if isinstance(content, bytes) and not isinstance(item.source, Member) and name.suffix.lower() not in PICTURES:
            name = PurePosixPath(f"{name}.{(Image.open(io.BytesIO(content)).format or '').lower()}")
        stem, suffix = f"{folder}/{_safe(name.stem, _STEM_BYTES)}", name.suffix and f".{_safe(name.suffix[1:], 10)}"
        place = wanted = stem + suffix
        while _folded(place) in self._taken:
            self._numbers[wanted] = self._numbers.get(wanted, 1) + 1
            place = f"{stem}-{self._numbers[wanted]}{suffix}"
        self._taken.add(_folded(place))
        (self._root / folder).mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            shutil.copyfile(content, self._root / place)
        else:
            (self._root / place).write_bytes(content)
        return place

    def _content(self, item: Item) -> Path | bytes:
        source = item.source
        if isinstance(source, UserError):
            raise UserError(f"{item.name} can't be copied: {source}.")
        if isinstance(source, np.ndarray | Image.Image):
            image = array_samples(source).image(self._scale) if isinstance(source, np.ndarray) else source
            image.save(file := io.BytesIO(), "PNG")
            return file.getvalue()
        return source.read_bytes() if isinstance(source, Member) else source


def copy_by_class(
    labelled: Iterable[tuple[Item, str | None]], classes: Iterable[str], root: Path, scale: Scale | None = None
) -> None:
    """Add each image to its class's folder, or with None to UNKNOWN. All are added or none, and nothing is replaced."""
    folders: dict[str | None, str] = {None: UNKNOWN}
    folders.update(folder_names(classes).items())
    there = _Earlier(root, folders.values())
    root.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=root, prefix=".draft-") as work:
        draft = Path(work)
        writer, new = FileWriter(draft, scale, there.names), []
        for item, label in labelled:
            place = writer.write(item, folders[label])
            found = there.folders_with(draft / place)
            if not found:
                new.append(place)
            elif folders[label] not in found:  # An earlier model or the user put it there: it is not ours to move.
                raise UserError(
                    f"{item.name} belongs in {folders[label]}, but {root / min(found)} already holds it. "
                    "Nothing was copied. Choose a new folder."
                )
        for folder in {(root / place).parent for place in new}:
            folder.mkdir(parents=True, exist_ok=True)
        for place in new:
            (draft / place).rename(root / place)


class _Earlier:
    """What some folders already hold. A file is read only if a new one has its size."""

    def __init__(self, root: Path, folders: Iterable[str]) -> None:
        self.names: list[str] = []
        self._unread: dict[int, list[tuple[str, Path]]] = defaultdict(list)
        self._read: dict[str, set[str]] = defaultdict(set)
        for folder in folders:
            for path in (root / folder).glob("*"):
                self.names.append(f"{folder}/{path.name}")
                if path.is_file():
                    self._unread[path.stat().st_size].append((folder, path))

    def folders_with(self, file: Path) -> set[str]:
        for folder, path in self._unread.pop(file.stat().st_size, ()):
            self._read[file_digest(path)].add(folder)
        return self._read.get(file_digest(file), set()) if self._read else set()


def _safe(name: str, most_bytes: int) -> str:
    name = _UNSAFE.sub("_", name.encode()[:most_bytes].decode(errors="ignore"))
    return f"_{name}" if _DEVICE.match(name) or not name else name


def _folded(name: str) -> str:
    """macOS and Windows take names that differ only in case, or in how accents are composed, for the same."""
    return unicodedata.normalize("NFC", name.upper().casefold())
