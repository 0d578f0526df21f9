"""Shuts the test run off from the developer's keys, settings and servers."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import pytest

from assay.orchestration.session import DEFAULT_ENVIRONMENT, STARTUP_SECONDS

PREFECT = (sys.executable, "-m", "prefect")
SERVICES = ("ARXIV", "WIKIPEDIA", "TAVILY", "EUROPE_PMC", "OPENALEX", "CROSSREF")


class Sandbox:
    def __init__(self):
        self.database_url = os.environ.get("ASSAY_TEST_DATABASE_URL")
        self._stack = ExitStack()
        self._folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="assay-tests-")))
        # Bound but not listening: the ports are ours, and they refuse connections.
        self._prefect_socket, nowhere = (self._stack.enter_context(_reserved_port()) for _ in range(2))
        self.nowhere = _address(nowhere)
        self._prefect_url = f"{_address(self._prefect_socket)}/api"

        environment = self._stack.enter_context(pytest.MonkeyPatch.context())
        for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "ASSAY_", "PREFECT_"))]:
            environment.delenv(name)
        for name, value in (DEFAULT_ENVIRONMENT | self._variables()).items():
            environment.setenv(name, value)

    def close(self) -> None:
        self._stack.close()

    @contextmanager
    def prefect_server(self) -> Iterator[None]:
        port = self._prefect_socket.getsockname()[1]
        self._prefect_socket.close()
        command = [*PREFECT, "server", "start", "--host", "127.0.0.1", "--port", str(port), "--no-ui", "--no-services"]
        log = self._folder / "server.log"
        with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
            try:
                deadline = time.monotonic() + STARTUP_SECONDS
                while not _answers(f"{self._prefect_url}/health"):
                    assert server.poll() is None, log.read_text()
                    assert time.monotonic() < deadline, log.read_text()
                    time.sleep(0.2)
                yield
            finally:
                server.kill()

    def _variables(self) -> dict[str, str]:
        return {
            "ASSAY_HOME": str(self._folder / "assay"),
            **{f"ASSAY_{service}_URL": self.nowhere for service in SERVICES},
            "ANTHROPIC_BASE_URL": self.nowhere,
            "ASSAY_ARXIV_INTERVAL": "0",
            "ASSAY_HTTP_BACKOFF": "0",
            "PREFECT_HOME": str(self._folder / "prefect"),
            "PREFECT_API_URL": self._prefect_url,
            "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
        }


def _reserved_port() -> socket.socket:
    reserved = socket.socket()
    reserved.bind(("127.0.0.1", 0))
    return reserved


def _address(bound: socket.socket) -> str:
    return f"http://127.0.0.1:{bound.getsockname()[1]}"


def _answers(url: str) -> bool:
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False
