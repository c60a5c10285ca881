"""What `fewlabel init` finds in the images and the sheet, before it writes anything."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fewlabel.errors import UserError
from fewlabel.inputs.columns import NoColumnsError
from fewlabel.inputs.dataset import pool_files
from fewlabel.inputs.doubts import doubt, storage_folder
from fewlabel.inputs.folders import CONTAINERS
from fewlabel.inputs.labels import describe_classes
from fewlabel.inputs.layout import read_layout
from fewlabel.inputs.metadata import read_metadata
from fewlabel.inputs.sheets import sheet_rows


class Survey(NamedTuple):
    folders: str
    """For ingest.folders."""
    has_labels: bool
    summary: str


def survey(images: Path, sheet: Path | None, test: Path | None, folders: str | None) -> Survey:
    """Refuses a tree that can be read in several ways, unless `folders` says which."""
    files = pool_files(images, test)
    packs = [name for name in files if name.lower().endswith(CONTAINERS)]
    pictures = {name: files[name] for name in files if not name.lower().endswith(CONTAINERS)}
    if sheet:
        # Folders then give only the truth to score on, and a camera's would be a false one.
        folders = folders or ("none" if storage_folder(pictures) else "auto")
        try:
            labels = {row.path: row.label for row in sheet_rows(sheet) if row.label}
        except UserError as error:  # It can be put right before the first run, which checks it again.
            return Survey(folders, True, f"The sheet can't be used as it is. {error}")
        return Survey(folders, True, f"In {sheet.name}: {describe_classes(labels.values())}")

    described: dict[str, str] = {}
    if folders in (None, "metadata"):
        with suppress(NoColumnsError):  # It holds captions or boxes.
            described = read_metadata(pictures)[0]
    folders = folders or ("metadata" if described else _clear_reading(pictures))
    places = read_layout(pictures, folders).items()
    found = [(split, described.get(name, label)) for name, (split, label) in places]
    held_out = "test" if test or any(split == "test" and label for split, label in found) else "val"
    pool = [label for split, label in found if label and split != held_out]
    if not pool and all(split == held_out and label for split, label in found):
        pool = [label for _, label in found]
    if not pool and any(name.lower().endswith((".parquet", ".npz")) for name in packs):
        return Survey(folders, True, "The labels are inside the image files. `dvc repro labels` prints their classes.")
    return Survey(folders, bool(pool), f"In the {'metadata' if described else 'folders'}: {describe_classes(pool)}")


def _clear_reading(pictures: dict[str, str]) -> str:
    if len({name.rpartition("/")[0] for name in pictures}) == 1:
        return "none" if any("/" in name for name in pictures) else "auto"  # One folder can't tell classes apart.
    if reason := doubt(pictures):
        raise UserError(reason)
    return "auto"
