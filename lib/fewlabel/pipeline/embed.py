"""`ingest` and `extract` without a project."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import notice
from ..inputs.dataset import Dataset
from ..inputs.decoded import PixelCache
from ..inputs.items import Items, Listed
from ..inputs.manifest import Manifest
from ..inputs.pack import pack
from ..inputs.sources import GivenImages, Source
from ..networks.extract import extract
from ..networks.pretrained import backbone_encoder
from ..networks.siglip import Siglip
from ..params import Params
from ..storage.pixels import read_pixels
from .resources import Resources


def embed_images(images: Source | Iterable[Source] | Listed, params: Params, cache: Path | None) -> dict[str, Any]:
    """The fields of a `Pool`. Pixels and features are read from a temporary folder, which goes when they do."""
    scratch = Path(tempfile.mkdtemp(prefix="fewlabel-"))
    try:
        fields = _embed(images, params, cache, scratch)
    except BaseException:
        shutil.rmtree(scratch, ignore_errors=True)
        raise
    weakref.finalize(fields["resources"], shutil.rmtree, scratch, ignore_errors=True)
    return fields


def _embed(
    images: Source | Iterable[Source] | Listed, params: Params, cache: Path | None, scratch: Path
) -> dict[str, Any]:
    second = Siglip(params.look.model) if params.look.model else None
    if second:
        second.fetch()
    items: Items
    folder = None
    if isinstance(images, str | os.PathLike):
        folder = path if (path := Path(images).expanduser()).exists() else None
        digests, downloads = cache and cache / "digests.sqlite", (cache or scratch) / "downloads"
        items = Dataset(folder or os.fspath(images), None, digests, downloads, params.ingest.folders)
    else:
        items = images if isinstance(images, Listed) else GivenImages(images)
    with closing(PixelCache(cache)) if cache else nullcontext() as decoded:
        packed = pack(items, scratch, params.ingest.size, decoded)
    if packed.skipped:
        notice(
            "Skipped {:,}, such as {} ({}). `pool.skipped` lists them.".format(len(packed.skipped), *packed.skipped[0])
        )
    if packed.test:
        notice(f"The {len(packed.test):,} images of the test split are not in the pool.")
    pixels, encoder = read_pixels(scratch), backbone_encoder(params, packed.side)
    features = extract(encoder, pixels, cache, scratch)
    encoder.spec = replace(encoder.spec, scale=packed.scale)
    return {
        "manifest": Manifest([entry.path for entry in packed.pool], np.array([entry.row for entry in packed.pool])),
        "features": features,
        "resources": Resources(pixels, encoder, second=second, cache=cache or scratch),
        "folder": folder and folder.absolute(),
        "skipped": packed.skipped,
        "own_labels": {entry.path: entry.label for entry in packed.pool if entry.label},
    }
