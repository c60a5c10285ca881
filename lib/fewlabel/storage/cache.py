"""Work already done, by key, so that it is not done again after a crash or when images are added."""

import sqlite3
from collections.abc import Iterable
from pathlib import Path


class Cache:
    """Bytes by key in one SQLite file. Each `update` is whole or absent, whenever the process dies."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._database = sqlite3.connect(path, timeout=600)
        self._database.execute("CREATE TABLE IF NOT EXISTS cache (key TEXT PRIMARY KEY, value BLOB)")

    def keys(self) -> set[str]:
        return {key for (key,) in self._database.execute("SELECT key FROM cache")}

    def items(self) -> dict[str, bytes]:
        return dict(self._database.execute("SELECT key, value FROM cache"))

    def __getitem__(self, key: str) -> bytes:
        return self._database.execute("SELECT value FROM cache WHERE key = ?", (key,)).fetchone()[0]

    def update(self, items: Iterable[tuple[str, bytes]]) -> None:
        with self._database:
            self._database.executemany("INSERT OR REPLACE INTO cache VALUES (?, ?)", items)

    def close(self) -> None:
        self._database.close()
