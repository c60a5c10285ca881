"""A sheet on disk as the one record of answers, while other programs may save it too."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from threading import RLock

from ..errors import UserError, is_disk_full
from ..review.sheet import Sheet

SETTLING = 0.2
"""Seconds for which a file must stay the same to count as saved."""


class Record:
    """`sheet` is only ever what the file holds. Hold `lock` from a `refresh` to the `change` that relies on it."""

    def __init__(self, file: Path, read: Callable[[Path], Sheet], keep: Callable[[], None] = lambda: None) -> None:
        """`keep` stores the file's present version somewhere safe."""
        self.file, self._read, self.keep = file, read, keep
        self.lock = RLock()
        self._stamp, self.sheet = _stamp(file), self._load()
        self.revision = 0
        self.fault = ""
        """Why the file can't be used at present."""
        self.overruled: dict[str, str] = {}
        """What a save from an older copy said of the paths whose newer answers were put back."""
        self._replaced: dict[str, set[str]] = defaultdict(set)

    def refresh(self) -> None:
        """Take in what another program has saved."""
        with self.lock:
            if _stamp(self.file) == self._stamp:
                self.fault = ""
                return
            try:
                self._merge()
                self.fault = ""
            except (UserError, OSError) as error:
                self.fault = str(error)

    def change(self, changes: Mapping[str, str]) -> None:
        """Give these paths these labels, or none for an empty one. On return they are on the disk."""
        with self.lock:
            self.refresh()
            if self.fault:
                raise UserError(self.fault)
            before = self.sheet.labels
            self._save(self.sheet.changing(changes))
            for path in changes:
                self._replaced[path].add(before.get(path, ""))
                self.overruled.pop(path, None)

    def _merge(self) -> None:
        """A spreadsheet saves all that it opened. Where that is a label that we have since replaced, ours stays."""
        while (stamp := _stamp(self.file)) != _later_stamp(self.file):
            pass
        if stamp is None:
            self._save(replace(self.sheet, has_extras=False))
            return
        self.keep()
        theirs, ours = self._load(), self.sheet.labels
        said = {path: theirs.labels.get(path, "") for path in self._replaced}
        stale = {path: old for path, old in said.items() if old != ours.get(path, "") and old in self._replaced[path]}
        if stale:
            self._save(theirs.changing({path: ours.get(path, "") for path in stale}))
        else:
            self.sheet, self._stamp, self.revision = theirs, stamp, self.revision + 1
        self.overruled = stale

    def _load(self) -> Sheet:
        sheet = self._read(self.file)  # Rows whose image is gone follow their class when it is renamed.
        return replace(sheet, labels=sheet.labels | dict(sheet.missing), missing=[])

    def _save(self, sheet: Sheet) -> None:
        try:
            sheet.write(self.file)
        except OSError as error:
            cause = "the disk is full" if is_disk_full(error) else error.strerror
            raise UserError(f"{self.file.name} can't be written: {cause}.") from None
        self.sheet, self._stamp, self.revision = replace(sheet, has_extras=False), _stamp(self.file), self.revision + 1


def _stamp(file: Path) -> tuple[int, int, int] | None:
    try:
        status = file.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _later_stamp(file: Path) -> tuple[int, int, int] | None:
    time.sleep(SETTLING)
    return _stamp(file)
