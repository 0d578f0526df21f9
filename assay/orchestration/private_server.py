"""A Prefect server for one command: `python -m assay.orchestration.private_server SOCKET_FD`.

It stops when its standard input closes, which also happens when the command is killed.
"""

import os
import socket
import sys
import threading
from pathlib import Path

import uvicorn
from filelock import FileLock
from prefect.server.api.server import create_app

SECONDS_TO_STOP = 3


class _Server(uvicorn.Server):
    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        # Two servers must not create Prefect's tables at once.
        with FileLock(Path(os.environ["PREFECT_HOME"]) / "startup.lock"):
            await super().startup(sockets)


def _stop_with_parent(server: uvicorn.Server) -> None:
    sys.stdin.read()
    server.should_exit = True
    threading.Event().wait(SECONDS_TO_STOP)
    os._exit(0)


if __name__ == "__main__":
    server = _Server(uvicorn.Config(create_app(ephemeral=True), log_level="warning", access_log=False))
    threading.Thread(target=_stop_with_parent, args=(server,), daemon=True).start()
    server.run([socket.socket(fileno=int(sys.argv[1]))])
    os._exit(0)  # Unloading Prefect takes a second and saves nothing.
