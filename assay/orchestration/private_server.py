"""Prefect's server as a child of one command: `python -m assay.orchestration.private_server SOCKET_FD [--full]`.

With `--full` it has the UI and the scheduler. It stops when its standard input closes, which also happens when the
command is killed.
"""

import os
import socket
import sys
import threading
from pathlib import Path
from typing import Any

import uvicorn
from filelock import FileLock
from prefect.server.api.server import create_app

SECONDS_TO_STOP = 3
LOOPBACK_NAMES = (b"127.0.0.1", b"localhost")


class _Server(uvicorn.Server):
    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        # Two servers must not create Prefect's tables at once.
        with FileLock(Path(os.environ["PREFECT_HOME"]) / "startup.lock"):
            await super().startup(sockets)


class _OwnPagesOnly:
    """The API has no password and starts programs, so other sites that are open in the browser must not reach it."""

    def __init__(self, app: Any) -> None:
        self._app = app

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] == "lifespan" or _is_own(dict(scope["headers"])):
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await send({"type": "http.response.start", "status": 403})
            await send({"type": "http.response.body", "body": b"This server answers only its own pages on loopback."})


def _is_own(headers: dict[bytes, bytes]) -> bool:
    host = headers.get(b"host", b"")
    return host.partition(b":")[0] in LOOPBACK_NAMES and headers.get(b"origin") in (None, b"http://" + host)


def _stop_with_parent(server: uvicorn.Server) -> None:
    sys.stdin.read()
    server.should_exit = True
    threading.Event().wait(SECONDS_TO_STOP)
    os._exit(0)


if __name__ == "__main__":
    app = _OwnPagesOnly(create_app(ephemeral="--full" not in sys.argv))
    server = _Server(uvicorn.Config(app, log_level="warning", access_log=False))
    threading.Thread(target=_stop_with_parent, args=(server,), daemon=True).start()
    server.run([socket.socket(fileno=int(sys.argv[1]))])
    os._exit(0)  # Unloading Prefect takes a second and saves nothing.
