"""A pool's labels and predictions as a training set of class folders."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..errors import UserError
from ..inputs.answers import NO_CLASS_WORD, UNSURE_WORD
from ..inputs.depth import Scale
from ..inputs.items import Item
from ..inputs.tables import iter_csv, write_csv
from ..progress import progress
from ..storage.files import file_digest, value_digest
from ..storage.folders import files_in, replacing_folder
from .class_folders import DOUBTFUL, UNKNOWN, FileWriter, folder_names

MANIFEST = "manifest.csv"
_COLUMNS = ("file", "path", "label", "confidence", "given", "part", "sha256")


class Labelled(NamedTuple):
    path: str
    row: int
    """Exact copies share one."""
    label: str
    confidence: float
    unknown: bool
    given: bool


def sort_images(
    labelled: Sequence[Labelled],
    items: Iterable[Item],
    root: Path,
    min_confidence: float = 0,
    val: float = 0,
    seed: int = 0,
    scale: Scale | None = None,
) -> Counter[str]:
    """Write train/<class>, val/<class>, UNKNOWN, DOUBTFUL and a manifest, in place of an earlier sort.

    `items` holds the image of each path. Returns how many went to train, val, unknown and doubtful.
    """
    if not 0 <= min_confidence <= 1:
        raise UserError(f"The least confidence is {min_confidence:g}, but should be from 0 to 1.")
    if not 0 <= val < 1:
        raise UserError(f"The validation share is {val:g}, but should be from 0 to less than 1.")
    _check_replaceable(root)
    parts = {image.path: _part(image, min_confidence) for image in labelled}
    held = _held_out([image for image in labelled if parts[image.path] == "train"], val, seed)
    parts |= {image.path: "val" for image in labelled if image.row in held}
    folders, waiting = folder_names(image.label for image in labelled), {image.path: image for image in labelled}
    with replacing_folder(root) as draft:
        writer, rows = FileWriter(draft, scale), []
        for item in progress("Sorting", (item for item in items if item.name in waiting), total=len(waiting)):
            image, part = waiting.pop(item.name), parts[item.name]
            folder = {"unknown": UNKNOWN, "doubtful": DOUBTFUL}.get(part, f"{part}/{folders[image.label]}")
            file, given = writer.write(item, folder), str(image.given).lower()
            rows.append((file, image.path, image.label, image.confidence, given, part, file_digest(draft / file)))
        if waiting:
            raise UserError(f"{next(iter(waiting))} is no longer among the images.")
        write_csv(draft / MANIFEST, _COLUMNS, rows)
    return Counter(parts.values())


def _part(image: Labelled, min_confidence: float) -> str:
    if image.unknown or image.label == NO_CLASS_WORD:
        return "unknown"
    doubtful = image.label == UNSURE_WORD or (not image.given and image.confidence < min_confidence)
    return "doubtful" if doubtful else "train"


def _held_out(labelled: list[Labelled], share: float, seed: int) -> set[int]:
    """The rows for validation. A class of two or more distinct images has some on each side."""
    if not share:
        return set()
    draws: dict[str, dict[int, str]] = defaultdict(dict)
    for image in labelled:  # Drawn by path, so that few images change sides when labels or images are added.
        draws[image.label].setdefault(image.row, value_digest([seed, image.path]))
    held: set[int] = set()
    for draw in draws.values():
        count = min(max(1, round(share * len(draw))), len(draw) - 1)
        held.update(sorted(draw, key=draw.__getitem__)[:count])
    return held


def _check_replaceable(root: Path) -> None:
    """A file that was added, changed or moved to another class is the user's work."""
    files, ours = files_in(root), {}
    with suppress(OSError, ValueError, KeyError, StopIteration):
        ours = {row["file"]: row["sha256"] for row in iter_csv(root / MANIFEST) if tuple(row) == _COLUMNS}
    for file in files:
        if not (ours and file == MANIFEST) and (file not in ours or file_digest(root / file) != ours[file]):
            raise UserError(f"{root / file} is not as an earlier sort left it, and would be lost. Choose a new folder.")
