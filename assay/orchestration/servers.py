"""Starts Prefect's server on loopback, as a child of this process. It does not import Prefect."""

import os
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from assay.errors import InputError

_FOR_ONE_COMMAND = {"PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false"}


class Server(NamedTuple):
    api_url: str
    process: "subprocess.Popen[bytes]"
    log: Path


@contextmanager
def private_server(home: Path) -> Iterator[Server]:
    """With no UI and no scheduler, on any free port."""
    with _serving(home / "server.log", 0, _FOR_ONE_COMMAND) as server:
        yield server


@contextmanager
def secluded_server(home: Path) -> Iterator[Server]:
    """A private server whose database no other server reads, whichever one Prefect's settings name."""
    database = f"sqlite+aiosqlite:///{home / 'prefect.db'}"
    variables = {f"PREFECT_{part}_DATABASE_CONNECTION_URL": database for part in ("API", "SERVER")}
    with _serving(home / "server.log", 0, _FOR_ONE_COMMAND | variables) as server:
        yield server


@contextmanager
def full_server(home: Path, port: int) -> Iterator[Server]:
    variables = {
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home / "ui"),  # Else it writes into the installed package.
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    }
    with _serving(home / "up.log", port, variables, "--full") as server:
        yield server


@contextmanager
def _serving(log: Path, port: int, variables: Mapping[str, str], *options: str) -> Iterator[Server]:
    log.parent.mkdir(parents=True, exist_ok=True)
    # Listening before the server exists: requests wait in the socket's queue, and no other process can take the port.
    with _listen(port) as listener, log.open("wb") as output:
        api_url = f"http://127.0.0.1:{listener.getsockname()[1]}/api"
        own = {"PREFECT_HOME": str(log.parent), "PREFECT_API_URL": api_url, "PREFECT__SERVER_FINAL": "1"}
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "assay.orchestration.private_server", str(listener.fileno()), *options],
            env={**os.environ, **own, **variables},
            pass_fds=[listener.fileno()],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,  # It must outlive a Ctrl-C, to record it.
        )
    with process:
        try:
            yield Server(api_url, process, log)
        except KeyboardInterrupt:
            process.communicate()  # Popen would not wait for it.
            raise


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        if not port:
            raise
        raise InputError(
            f"Cannot listen on port {port} ({os.strerror(error.errno or 0)}). "
            "Choose another with --port, or set PREFECT_API_URL to use a Prefect server that is there."
        ) from error
