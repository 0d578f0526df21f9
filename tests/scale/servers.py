"""PostgreSQL, Chroma and Prefect on loopback. Each ends with the process that started it, however that ends."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
import psycopg

from tests.support.environment import PREFECT

PATIENCE_SECONDS = 900


class Process:
    def __init__(self, command, log: Path, *, stop_with="SIGKILL", env=None, cwd=None):
        self.log = log
        tether = [sys.executable, "-P", Path(__file__).with_name("tether.py"), stop_with]
        with log.open("wb") as output:
            self._tether = subprocess.Popen(
                [*tether, *map(str, command)],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                env=os.environ | (env or {}),
                cwd=cwd or log.parent,
                start_new_session=True,
            )

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stop()

    def stop(self) -> None:
        self._tether.stdin.close()
        self._tether.wait()

    def until(self, condition: Callable[[], object]):
        """Waits for the condition's value. Fails with the log if the process ends first, or time runs out."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (value := condition()):
            alive = self._tether.poll() is None
            assert alive and time.monotonic() < deadline, self.log.read_text(errors="replace")[-8000:]  # noqa: PT018
            time.sleep(0.5)
        return value


@contextmanager
def postgresql() -> Iterator[str]:
    """The address of a new cluster's first database."""
    programs, port, password = postgresql_programs(), _free_port(), secrets.token_hex(16)
    with tempfile.TemporaryDirectory(prefix="assay-postgresql-") as name:
        folder, as_owner = Path(name), []
        (folder / "password").write_text(password)
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            as_owner = ["setpriv", "--reuid=postgres", "--regid=postgres", "--init-groups"]
            for path in (folder, folder / "password"):
                shutil.chown(path, "postgres")
        options = ["--username=assay", "--pwfile=password", "--auth=scram-sha-256", "-E", "UTF8", "--no-locale"]
        create = [*as_owner, programs / "initdb", "--no-sync", *options, "data"]
        subprocess.run(create, cwd=folder, stdout=subprocess.DEVNULL, check=True)
        # -F: no syncing, as nothing here has to survive the machine.
        serve = [*as_owner, programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-F"]
        url = f"postgresql://assay:{password}@127.0.0.1:{port}/postgres"
        with Process(serve, folder / "log", stop_with="SIGQUIT") as server:
            server.until(lambda: _connects(url))
            yield url


@contextmanager
def database(server_url: str) -> Iterator[str]:
    name = f"assay_test_{secrets.token_hex(8)}"
    with psycopg.connect(server_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield f"{server_url.rpartition('/')[0]}/{name}"
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def chroma(folder: Path) -> Iterator[str]:
    port = _free_port()
    command = [Path(sys.executable).with_name("chroma"), "run", "--path", "chroma", "--host", "127.0.0.1"]
    with Process([*command, "--port", port], folder / "chroma.log", env={"ANONYMIZED_TELEMETRY": "False"}) as server:
        server.until(lambda: _answers(f"http://127.0.0.1:{port}/api/v2/heartbeat"))
        yield f"http://127.0.0.1:{port}"


@contextmanager
def prefect(folder: Path, database_url: str) -> Iterator[str]:
    """With its scheduler, and its own tables on PostgreSQL, as it should be for several workers."""
    port = _free_port()
    url = f"http://127.0.0.1:{port}/api"
    env = {
        "PREFECT_HOME": str(folder / "prefect"),
        "PREFECT_API_URL": url,
        "PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS": "3",
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": database_url.replace("postgresql:", "postgresql+asyncpg:"),
    }
    command = [*PREFECT, "server", "start", "--host", "127.0.0.1", "--port", port, "--no-ui"]
    with Process(command, folder / "prefect.log", env=env) as server:
        server.until(lambda: _answers(f"{url}/health"))
        yield url


def postgresql_programs() -> Path:
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    initdb = debian[-1] if debian else shutil.which("initdb")
    if not initdb:
        sys.exit("These tests need PostgreSQL's server programs: apt-get install postgresql")
    return Path(initdb).parent


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _connects(url: str) -> bool:
    try:
        psycopg.connect(url).close()
    except psycopg.OperationalError:
        return False
    return True


def _answers(url: str) -> bool:
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False
