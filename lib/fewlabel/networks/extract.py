"""Features for every image. Each is computed once, whichever run or process gets to it first."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import numpy as np

from ..errors import UserError
from ..storage.arrays import pieces
from ..storage.cache import Cache
from ..storage.files import write_json
from . import ranks
from .encoder import Encoder
from .inference import run_rows

COMMIT_EVERY = 64


def image_keys(pixels: np.ndarray) -> list[str]:
    def keys(rows: slice) -> list[str]:
        return [hashlib.sha256(image).hexdigest()[:32] for image in np.asarray(pixels[rows])]

    with ThreadPoolExecutor() as pool:
        return list(chain.from_iterable(pool.map(keys, pieces(len(pixels), 128))))


def embed_missing(encoder: Encoder, pixels: np.ndarray, keys: list[str], cache: Cache) -> int:
    """Add this rank's share of the images that the cache lacks, and return how many it lacked."""
    known = cache.keys()
    missing = np.array([row for row, key in enumerate(keys) if key not in known], np.int64)
    ranks.wait()  # Every rank must see the same gaps before any fills them.
    rows = missing[ranks.rank() :: ranks.count()]
    pending, mine = [], (keys[row] for row in rows)
    for batch in run_rows(lambda batch: encoder(encoder.resize(batch)), pixels, rows, "extract"):
        if not np.isfinite(batch).all():
            raise UserError(f"{encoder.spec.architecture} gave features that are not finite. Check its weights.")
        pending += [(next(mine), features.tobytes()) for features in batch]
        if len(pending) >= COMMIT_EVERY:
            cache.update(pending)
            pending.clear()
    cache.update(pending)
    ranks.wait()
    return len(missing)


def write_features(folder: Path, keys: list[str], widths: dict[str, int], cache: Cache) -> None:
    write_json(folder / "views.json", widths)
    with (folder / "features.npy").open("wb") as file:
        shape = (len(keys), sum(widths.values()))
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": shape})
        file.writelines(cache[key] for key in keys)
