"""Content hashes of input files. Only files that changed are read again."""

import hashlib
import os
import time
from contextlib import closing
from pathlib import Path

from ..errors import UserError
from ..storage.cache import Cache
from ..storage.files import file_digest
from .archives import Member
from .folders import input_files, printable

UNREADABLE = "unreadable"
# A file this fresh could change again within one tick of a coarse clock, so its hash isn't kept.
_SETTLED_NS = 2_000_000_000


def tree_digest(path: Path, cache_file: Path) -> str:
    """One hash for the names and contents of a file, or of the input files in a folder or a zip."""
    digests = file_digests(input_files(path.absolute()), cache_file)
    listing = "".join(f"{name}\0{digest}\0" for name, digest in digests.items())
    return hashlib.sha256(listing.encode()).hexdigest()


def location_digest(location: str | Path) -> str:
    try:
        if isinstance(location, Member):
            return hashlib.sha256(location.read_bytes()).hexdigest()
        return file_digest(Path(location)) if Path(location).is_file() else UNREADABLE
    except (OSError, UserError):
        return UNREADABLE  # Decoding reports why.


def file_digests(files: dict[str, str], cache_file: Path | None) -> dict[str, str]:
    """The SHA-256 of each file by name, given its absolute location by name."""
    if cache_file is None:
        return {name: location_digest(location) for name, location in files.items()}
    settled = time.time_ns() - _SETTLED_NS
    digests = dict.fromkeys(files, UNREADABLE)
    with closing(Cache(cache_file)) as cache:
        known, fresh = cache.items(), []
        for name, location in files.items():
            try:
                on_disk = location.archive if isinstance(location, Member) else location
                status = os.stat(on_disk)  # noqa: PTH116 (a Path per file doubles the warm time)
                stamp = b"%d %d %d " % (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
                key = printable(location)
                if (entry := known.get(key, b"")).startswith(stamp):
                    digests[name] = entry[len(stamp) :].decode()
                else:
                    digests[name] = location_digest(location)
                    if status.st_ctime_ns < settled and digests[name] != UNREADABLE:
                        fresh.append((key, stamp + digests[name].encode()))
            except OSError:
                continue  # Decoding reports why.
            if len(fresh) == 5000:
                cache.update(fresh)
                fresh.clear()
        cache.update(fresh)
    return digests
