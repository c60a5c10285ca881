"""The size at which a pool is stored: no larger than its images really are."""

import heapq
from collections.abc import Iterable

import numpy as np
from PIL import Image

from ..errors import UserError
from .digests import location_digest
from .images import ImageSource, longer_side
from .items import Item, content_digest

_SAMPLE = 256


def stored_side(pool: Iterable[Item], limit: int) -> int:
    """The 90th percentile of the longer side, up to `limit`.

    The sample is the images with the highest hashes, so adding images changes little of it.
    """
    sample: list[tuple[str, int]] = []
    seen: set[str] = set()
    for item in pool:
        if isinstance(item.source, UserError):
            continue
        digest = item.digest or _digest(item.source)
        if digest in seen or (len(sample) == _SAMPLE and digest < sample[0][0]):
            continue
        seen.add(digest)
        try:
            entry = digest, longer_side(item.source)
        except UserError:
            continue
        (heapq.heappushpop if len(sample) == _SAMPLE else heapq.heappush)(sample, entry)
    sides = sorted(side for _, side in sample) or [limit]
    side = sides[len(sides) * 9 // 10]
    if sides.count(side) * 10 < len(sides):  # Sizes vary: round up, or a few new images would move it.
        side += -side % 16
    return min(side, limit)


def _digest(source: ImageSource) -> str:
    if isinstance(source, np.ndarray | Image.Image):
        return content_digest(source.tobytes())
    return content_digest(source) if isinstance(source, bytes) else location_digest(source)
