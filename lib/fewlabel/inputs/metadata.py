"""Hugging Face's metadata files, each of which labels the images in and below its folder."""

from pathlib import Path
from tempfile import TemporaryDirectory

from .archives import Member, members
from .sheets import Row, read_sheet

_NAMES = ("metadata.jsonl", "metadata.csv")


def metadata_files(files: dict[str, str]) -> dict[str, str]:
    """The location of each by its relative name, given the same of the images."""
    folders: dict[str, str] = {}
    for name, location in files.items():
        while name and (name := name.rpartition("/")[0]) not in folders:
            location = folders[name] = location.rpartition("/")[0]
    first = next(iter(files.values()), None)
    zipped = (
        {str(member): member for member in members(Path(first.archive)).values()} if isinstance(first, Member) else {}
    )
    places = {f"{folder}/{name}".lstrip("/"): f"{place}/{name}" for folder, place in folders.items() for name in _NAMES}
    return {
        name: zipped.get(place, place) for name, place in places.items() if place in zipped or Path(place).is_file()
    }


def read_metadata(files: dict[str, str]) -> tuple[dict[str, str], list[Row]]:
    """The label of each image that has one, and the rows whose image is missing."""
    labels: dict[str, str] = {}
    missing: list[Row] = []
    for name, location in metadata_files(files).items():
        folder, sheet = name.removesuffix(Path(name).name), Path(location)
        below = [image.removeprefix(folder) for image in files if image.startswith(folder)]
        with TemporaryDirectory() as unzipped:
            if isinstance(location, Member):
                (sheet := Path(unzipped, sheet.name)).write_bytes(location.read_bytes())
            reading = read_sheet(sheet, below, images=Path(location).parent)
        labels |= {folder + path: label for path, label in reading.labels.items()}
        missing += [row._replace(place=f"{name}, {row.place}") for row in reading.missing]
    return labels, missing
