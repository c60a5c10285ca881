"""Work already done, by key, so that it is not done again after a crash or when images are added."""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

_NOT_DAMAGE = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_PERM")


class Cache:
    """Bytes by key in one SQLite file. Each `update` is whole or absent, whenever the process dies.

    Damage only makes it forget: a value that fails its checksum is absent, and a broken file starts again empty.
    """

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path = path
        with self._forgetting_damage():
            self._open()

    def get(self, key: str) -> bytes | None:
        with self._forgetting_damage():
            for (sealed,) in self._database.execute("SELECT value FROM cache WHERE key = ?", (key,)).fetchall():
                return _unseal(key, sealed)
        return None

    def items(self) -> dict[str, bytes]:
        with self._forgetting_damage():
            rows = self._database.execute("SELECT key, value FROM cache")
            return {key: value for key, sealed in rows if (value := _unseal(key, sealed)) is not None}
        return {}

    def update(self, items: Iterable[tuple[str, bytes]]) -> None:
        rows = [(key, value + _checksum(key, value)) for key, value in items]
        with self._forgetting_damage(), self._database:
            self._database.executemany("INSERT OR REPLACE INTO cache VALUES (?, ?)", rows)

    def close(self) -> None:
        self._database.close()

    def _open(self) -> None:
        self._database = sqlite3.connect(self.path, timeout=600)
        self._file = self.path.stat().st_ino
        self._database.execute("CREATE TABLE IF NOT EXISTS cache (key TEXT PRIMARY KEY, value BLOB)")

    @contextmanager
    def _forgetting_damage(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            code = getattr(error, "sqlite_errorname", "")
            if code.startswith(_NOT_DAMAGE) or isinstance(error, sqlite3.ProgrammingError):
                raise
            with suppress(FileNotFoundError):
                replaced = self.path.stat().st_ino != self._file  # By another process that met the damage.
                self.close()
                if not replaced:
                    self.path.unlink()
            self._open()


def _checksum(key: str, value: bytes) -> bytes:
    return zlib.crc32(value, zlib.crc32(key.encode())).to_bytes(4)


def _unseal(key: Any, sealed: Any) -> bytes | None:
    if not isinstance(key, str) or not isinstance(sealed, bytes):
        return None
    value = sealed[:-4]
    return value if sealed[-4:] == _checksum(key, value) else None
