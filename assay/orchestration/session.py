"""Gives a command a Prefect API: the one in PREFECT_API_URL, or else a private server.

Prefect can start a temporary server itself, but only after its own slow import, and that one writes on our terminal.
This module does not import Prefect until the environment is set.
"""

import logging
import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from assay.errors import AssayError
from assay.orchestration.record import recorded_address
from assay.progress import log
from assay.settings import Settings

STARTUP_SECONDS = 180
DEFAULT_ENVIRONMENT = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
}
_PRIVATE_SERVER_ENVIRONMENT = {"PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false", "PREFECT__SERVER_FINAL": "1"}


def running_server(settings: Settings) -> str | None:
    """The API address that a command would use, or None if it would start a private server."""
    return os.environ.get("PREFECT_API_URL") or recorded_address(settings.home / "prefect")


@contextmanager
def prefect_session(settings: Settings) -> Iterator[None]:
    for name, value in DEFAULT_ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    with ExitStack() as stack:
        if os.environ.get("PREFECT_API_URL"):
            advice = "Start that server, or unset PREFECT_API_URL."
        else:
            log.info("Starting Prefect")
            home = settings.home / "prefect"
            os.environ["PREFECT_HOME"] = str(home)
            os.environ["PREFECT_API_URL"] = stack.enter_context(_private_server(home))
            stack.callback(os.environ.pop, "PREFECT_API_URL")
            advice = f"See {home / 'server.log'}."
        _import_quietly()
        # Prefect reads the environment only once, and this may not be the process's first server.
        stack.enter_context(_pointing_at(os.environ["PREFECT_API_URL"]))
        _wait_for_api(advice)
        try:
            yield
        finally:
            _flush()


@contextmanager
def _private_server(home: Path) -> Iterator[str]:
    home.mkdir(exist_ok=True)
    # Listening before the server exists: requests wait in the socket's queue, and no other process can take the port.
    with socket.create_server(("127.0.0.1", 0)) as listener, (home / "server.log").open("wb") as output:
        port = listener.getsockname()[1]
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", "assay.orchestration.private_server", str(listener.fileno())],
            env=os.environ | _PRIVATE_SERVER_ENVIRONMENT,
            pass_fds=[listener.fileno()],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,  # It must outlive a Ctrl-C, to record it.
        )
    with server:
        yield f"http://127.0.0.1:{port}/api"


def _import_quietly() -> None:
    """Prefect's log still goes to its server. Only its copy on the terminal is dropped."""
    from prefect.logging.configuration import setup_logging

    import assay.flows.check
    import assay.flows.research  # noqa: F401

    setup_logging()
    for logger in (logging.root, *logging.root.manager.loggerDict.values()):
        for handler in getattr(logger, "handlers", []):
            if handler.name == "console":
                handler.addFilter(lambda _: False)


def _pointing_at(api_url: str) -> AbstractContextManager[object]:
    from prefect.settings import PREFECT_API_URL, temporary_settings

    return temporary_settings({PREFECT_API_URL: api_url})


def _wait_for_api(advice: str) -> None:
    from prefect.client.orchestration import get_client

    with get_client(httpx_settings={"timeout": STARTUP_SECONDS}, sync_client=True) as client:
        if error := client.api_healthcheck():
            raise AssayError(f"Prefect at {client.api_url.host} does not answer ({error}). {advice}")


def _flush() -> None:
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    APILogWorker.drain_all(timeout=10)
    EventsWorker.drain_all(timeout=10)
