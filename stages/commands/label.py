"""`fewlabel label`: the labelling app, on this project."""

import multiprocessing
import os
import signal
import sys
import tempfile
import webbrowser
from contextlib import chdir, closing, suppress
from pathlib import Path
from threading import Thread

from filelock import FileLock, Timeout

from fewlabel.app.server import Server, listen
from fewlabel.app.workspace import Workspace
from fewlabel.errors import UserError
from fewlabel.storage.files import remove

from ..project.home import ProjectHome
from ..project.layout import Project
from ..project.upgrading import check_up_to_date


def label(port: int, browser: bool) -> None:
    project = Project.here()
    check_up_to_date(project)
    scratch = project.side / "app"
    try:
        lock = FileLock(project.side / "locks" / "app").acquire(blocking=False)
    except Timeout:
        raise UserError(f"The app is running on this project already. {scratch / 'open.html'} leads to it.") from None
    with lock, listen(port) as listener, chdir(project.root):
        remove(scratch)  # What a killed server left.
        scratch.mkdir(mode=0o700)
        tempfile.tempdir = str(scratch)  # The decoded pool is too large for a /tmp that is kept in memory.
        for name in {"SIGTERM", "SIGHUP"}.intersection(dir(signal)):  # These too stop a running pipeline.
            signal.signal(getattr(signal, name), signal.default_int_handler)
        # Joblib's tracker frees what `_exit_at_once` leaves, and would warn of it.
        os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
        home = ProjectHome(project, scratch)
        with closing(Workspace(home, home.images)) as workspace, suppress(KeyboardInterrupt):
            server = Server(workspace, listener)
            way_in = _write_way_in(scratch, server.address)
            print(f"Labelling {len(home.images):,} images at {server.address}\nStop with Ctrl C.", flush=True)
            if browser:
                Thread(target=webbrowser.open, args=(way_in.as_uri(),), daemon=True).start()
            server.run()
        with suppress(OSError):
            remove(scratch)
    print(f"Stopped. Your labels are in {workspace.record.file}.")
    _exit_at_once()


def _write_way_in(scratch: Path, address: str) -> Path:
    """A page that leads to the app. Other users of the machine could read an address on a browser's command line."""
    page = scratch / "open.html"
    page.write_text(f'<meta http-equiv="refresh" content="0;url={address}"><a href="{address}">fewlabel</a>\n')
    return page


def _exit_at_once() -> None:
    """Python can't stop a thread that is inside torch, and aborts if it ends beside one."""
    for worker in multiprocessing.active_children():
        worker.terminate()
    sys.stdout.flush()
    os._exit(0)
