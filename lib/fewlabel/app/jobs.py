"""Long commands, such as the pipeline, run one at a time with their output at hand."""

import os
import re
import signal
import subprocess
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from threading import Lock, Thread
from typing import Any

from ..errors import UserError
from .home import Home, Task

_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


class Jobs:
    def __init__(self, home: Home, embedding: Callable[[], bool]) -> None:
        """`embedding` tells whether the app is still filling the cache that the pipeline reads."""
        self._home, self._embedding, self._lock = home, embedding, Lock()
        self._process: subprocess.Popen[str] | None = None
        self._lines: deque[str] = deque(maxlen=40)
        self._kind, self._status, self._number, self._stopping = "", "", 0, False

    def describe(self) -> dict[str, Any]:
        """The status is running, done, failed or stopped; or empty before the first job."""
        return {"number": self._number, "kind": self._kind, "status": self._status, "lines": list(self._lines.copy())}

    def start(self, task: Task) -> None:
        with self._lock:
            if self._status == "running":
                raise UserError("Another job is still running.")
            self._lines.clear()
            self._kind, self._status, self._number, self._stopping = task.kind, "running", self._number + 1, False
        Thread(target=self._run, args=(task,), daemon=True).start()

    def stop(self) -> None:
        """As Ctrl C would, so that finished work is kept."""
        with self._lock, suppress(ProcessLookupError):
            self._stopping = True
            if self._process and self._process.poll() is None:
                if os.name == "posix":
                    os.killpg(self._process.pid, signal.SIGINT)
                else:
                    self._process.terminate()

    def _run(self, task: Task) -> None:
        succeeded = False
        try:
            self._wait_for_cache()
            succeeded = all(map(self._call, self._home.commands(task)))
        except (UserError, OSError) as error:
            self._lines.append(f"Error: {error}")
        finally:
            self._status = "done" if succeeded else "stopped" if self._stopping else "failed"

    def _wait_for_cache(self) -> None:
        if self._embedding() and not self._home.finished():
            self._lines.append("Waiting until the images are embedded.")
            while self._embedding() and not self._stopping:
                time.sleep(0.2)

    def _call(self, command: list[str]) -> bool:
        with self._lock:
            if self._stopping:
                return False
            process = self._process = subprocess.Popen(
                command,
                cwd=self._home.folder,
                env=self._home.environment | {"PYTHONUNBUFFERED": "1"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
                start_new_session=True,
            )
        with process:
            for line in process.stdout or ():
                if text := _COLOURS.sub("", line).strip():
                    self._lines.append(text)
        return process.returncode == 0
