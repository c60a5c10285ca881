"""Content hashes of input files. Only files that changed are read again."""

import hashlib
import os
import stat
import time
from contextlib import closing
from pathlib import Path

from ..storage.cache import Cache
from ..storage.files import file_digest
from .folders import input_files, printable

UNREADABLE = "unreadable"
# A file this fresh could change again within one tick of a coarse clock, so its hash isn't kept.
_SETTLED_NS = 2_000_000_000


def tree_digest(path: Path, cache_file: Path) -> str:
    """One hash for the names and contents of a file, or of the input files under a folder."""
    digests = file_digests(input_files(path.absolute()), cache_file)
    listing = "".join(f"{name}\0{digest}\0" for name, digest in digests.items())
    return hashlib.sha256(listing.encode()).hexdigest()


def file_digests(files: dict[str, str], cache_file: Path) -> dict[str, str]:
    """The SHA-256 of each file by name, given its absolute location by name."""
    settled = time.time_ns() - _SETTLED_NS
    digests = dict.fromkeys(files, UNREADABLE)
    with closing(Cache(cache_file)) as cache:
        known, fresh = cache.items(), []
        for name, location in files.items():
            try:
                status = os.stat(location)  # noqa: PTH116 (a Path per file doubles the warm time)
                stamp = b"%d %d %d " % (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
                key = printable(location)
                if (entry := known.get(key, b"")).startswith(stamp):
                    digests[name] = entry[len(stamp) :].decode()
                elif stat.S_ISREG(status.st_mode):
                    digests[name] = file_digest(Path(location))
                    if status.st_ctime_ns < settled:
                        fresh.append((key, stamp + digests[name].encode()))
            except OSError:
                continue  # Decoding reports why.
            if len(fresh) == 5000:
                cache.update(fresh)
                fresh.clear()
        cache.update(fresh)
    return digests
