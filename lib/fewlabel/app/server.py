"""Serving a workspace on the loopback interface."""

import secrets
import socket

import uvicorn

from ..errors import UserError
from .routes import web_app
from .workspace import Workspace


def listen(port: int = 0) -> socket.socket:
    """On a free port, if it is 0. A browser that comes before the server is ready waits for it."""
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise UserError(f"Can't listen on port {port}: {error.strerror}. Choose another --port.") from None


class Server:
    def __init__(self, workspace: Workspace, listener: socket.socket) -> None:
        secret, self._listener = secrets.token_urlsafe(24), listener
        self.address = f"http://127.0.0.1:{listener.getsockname()[1]}/{secret}/"
        config = uvicorn.Config(
            web_app(workspace, secret), log_level="warning", ws="none", proxy_headers=False, timeout_graceful_shutdown=2
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        """Until `stop`, or Ctrl C."""
        self._server.run([self._listener])

    def stop(self) -> None:
        self._server.should_exit = True
