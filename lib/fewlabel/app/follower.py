"""Work that follows changes in the background, so that nothing waits for it."""

import time
import traceback
from collections.abc import Callable
from threading import Event, Thread

from tqdm import tqdm

from ..errors import UserError, first_line
from ..progress import watcher


class Follower:
    """A thread that does its work once more after each `poke`, or once for many."""

    def __init__(self, work: Callable[[], None], quiet: float = 0, patience: float = 0) -> None:
        """It waits for `quiet` seconds without a poke, but for no longer than `patience`."""
        self._work, self._quiet, self._patience = work, quiet, patience
        self._poked, self._stopped = Event(), False
        self._last_poke = 0.0
        self._bar: tqdm | None = None
        self.working = False
        self.fault = ""
        Thread(target=self._run, daemon=True).start()

    @property
    def busy(self) -> bool:
        return self._poked.is_set() or self.working

    @property
    def progress(self) -> tuple[str, int, int] | None:
        """What is being counted, how many are done, and of how many."""
        bar = self._bar
        return (bar.desc, bar.n, bar.total) if bar is not None and bar.total and bar.n < bar.total else None

    def poke(self, at_once: bool = False) -> None:
        self._last_poke = time.monotonic() - self._quiet * at_once
        self._poked.set()

    def stop(self) -> None:
        self._stopped = True
        self._poked.set()

    def _run(self) -> None:
        watcher.set(lambda bar: setattr(self, "_bar", bar))
        while self._poked.wait():
            deadline = time.monotonic() + self._patience
            while (left := min(self._last_poke + self._quiet, deadline) - time.monotonic()) > 0:
                time.sleep(min(left, 0.2))
            if self._stopped:
                return
            self.working = True
            self._poked.clear()
            try:
                self._work()
                self.fault = ""
            except Exception as error:  # Labelling carries on without this work, and the page says why.
                self.fault = str(error) if isinstance(error, UserError) else first_line(error)
                if not isinstance(error, UserError) and not self._stopped:
                    traceback.print_exc()
            self.working, self._bar = False, None
