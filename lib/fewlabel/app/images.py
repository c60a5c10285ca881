"""The pool's images by number. They are listed at once, and read only when they are wanted."""

from collections.abc import Iterable
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import numpy as np

from ..errors import UserError
from ..inputs.archives import Member
from ..inputs.depth import Scale
from ..inputs.digests import UNREADABLE, file_digests
from ..inputs.images import read_picture
from ..inputs.items import Item, Listed

LOSSLESS_PIXELS = 256 * 256


class Images:
    def __init__(self, items: Iterable[Item], scratch: Path, digests: Path | None = None, seed: int = 0) -> None:
        """The images inside a parquet file go to `scratch`, and not into memory. `digests` caches files' hashes."""
        self._items: list[Item] = []
        self._digests = digests
        self.test_paths: list[str] = []
        for item in items:
            if item.split != "pool":
                self.test_paths.append(item.name)
                continue
            if isinstance(item.source, bytes):
                (file := scratch / item.digest).write_bytes(item.source)
                item = replace(item, source=file)
            self._items.append(item)
        if not self._items:
            raise UserError("There are no images to label. Check ingest.images in params.yaml.")
        self.paths = [item.name for item in self._items]
        self.number = {path: number for number, path in enumerate(self.paths)}
        self.shuffled = np.random.default_rng(seed).permutation(len(self))
        """The order in which they are embedded, and are offered until the model can choose."""
        self.scale: Scale = {}

    def __len__(self) -> int:
        return len(self._items)

    @property
    def own_labels(self) -> dict[str, str]:
        return {item.name: item.label for item in self._items if item.label}

    def items(self, numbers: Iterable[int]) -> Listed:
        """With their hashes, by which decoded pixels are cached."""
        items = [self._items[number] for number in numbers]
        files = {
            item.name: item.source if isinstance(item.source, Member) else str(item.source)
            for item in items
            if isinstance(item.source, Path | Member) and not item.digest
        }
        found = {name: digest for name, digest in file_digests(files, self._digests).items() if digest != UNREADABLE}
        return Listed(replace(item, digest=found.get(item.name, item.digest)) for item in items)

    def picture(self, number: int, side: int) -> tuple[bytes, str]:
        """The content and its media type. It is always decoded, so nothing but an image can be served."""
        source = self._items[number].source
        if isinstance(source, UserError):
            raise UserError(str(source))
        picture, file = read_picture(source, side, self.scale), BytesIO()
        if picture.width * picture.height <= LOSSLESS_PIXELS and max(picture.size) < side:
            picture.save(file, "PNG", compress_level=1)
            return file.getvalue(), "image/png"
        picture.save(file, "JPEG", quality=92, subsampling=0)
        return file.getvalue(), "image/jpeg"
