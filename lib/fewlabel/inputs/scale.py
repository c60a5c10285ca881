"""The one scale of a pool's deep images, which keeps a bright image brighter than a dim one."""

import json
from collections.abc import Iterable
from pathlib import Path

from ..progress import progress
from ..storage.cache import Cache
from ..storage.files import read_json
from .depth import Scale, pool_scale
from .images import deep_range
from .items import Item, read_cached

SCALE_FILE = "scale.json"


def measure_scale(items: Iterable[Item], cache: Cache | None) -> Scale:
    """Test images have no say in it."""
    pool = (item for item in items if item.split == "pool")
    measured = read_cached(pool, lambda source: json.dumps(deep_range(source)).encode(), cache, "range")
    ranges = (json.loads(found) for _, found in progress("Measuring", measured) if isinstance(found, bytes))
    return pool_scale(filter(None, ranges))


def read_scale(packed: Path) -> Scale:
    return read_json(packed / SCALE_FILE) if (packed / SCALE_FILE).exists() else {}
