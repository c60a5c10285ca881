"""Decoding only new images, without a lasting copy of the pixels in the cache."""

from contextlib import closing

from fewlabel.inputs.decoded import PixelCache, images_file
from fewlabel.params import Params
from fewlabel.storage.files import read_json, remove
from fewlabel.storage.pixels import Pixels

from .layout import Project
from .record import RECORD, causes, differing, digests


def set_pixels_aside(project: Project, params: Params) -> None:
    """DVC deletes data/ingest before it reruns the stage, so its images go to the cache until the stage succeeds."""
    packed, caches = project.data / "ingest", project.side / "cache"
    try:
        record = read_json(packed / RECORD)
    except (FileNotFoundError, ValueError):
        return
    if causes(project, params, "ingest").items() <= record.items():
        remove(images_file(caches))
        return
    altered = differing(record["outputs"], digests(project, [("data/ingest", packed)]))
    if (packed / "pool").exists() and not altered:  # Format 1 has no such folder.
        with closing(PixelCache(caches)) as cache:
            for split in ("pool", "test"):
                cache.hold(Pixels(packed, split).encoded())
