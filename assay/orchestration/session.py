"""Gives a command a Prefect API: the one in PREFECT_API_URL, that of `assay up`, or else a private server.

Prefect can start a temporary server itself, but only after its own slow import, and that one writes on our terminal.
This module does not import Prefect until the environment is set.

A command owns its process. A call from someone's program does not, and takes `embedded.embedded_session`.
"""

import logging
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from assay.errors import AssayError
from assay.orchestration.record import recorded_address
from assay.orchestration.servers import private_server, secluded_server
from assay.progress import log
from assay.settings import Settings

STARTUP_SECONDS = 180
DEFAULT_ENVIRONMENT = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
}
GUEST_ADVICE = "Start that server, or unset PREFECT_API_URL."
UP_ADVICE = "Start `assay up` again."


def prefect_home(settings: Settings) -> Path:
    return settings.home / "prefect"


def running_server(settings: Settings) -> str | None:
    """The API address that a command would use, or None if it would start a private server."""
    return os.environ.get("PREFECT_API_URL") or recorded_address(prefect_home(settings))


@contextmanager
def prefect_session(settings: Settings, *, private: bool = False) -> Iterator[None]:
    """With `private`, nothing of the run reaches a server that is running or set, or shows in any UI later."""
    turn_off_telemetry()
    home = prefect_home(settings) / "private" if private else prefect_home(settings)
    with ExitStack() as stack:
        if not private and (api_url := os.environ.get("PREFECT_API_URL")):
            stack.enter_context(connected(api_url, GUEST_ADVICE))
        elif not private and (api_url := recorded_address(home)):
            stack.enter_context(connected(api_url, UP_ADVICE, home))
        else:
            log.info("Starting Prefect")
            server = stack.enter_context(secluded_server(home) if private else private_server(home))
            stack.enter_context(connected(server.api_url, f"See {server.log}.", home))
        yield


def turn_off_telemetry() -> None:
    for name, value in DEFAULT_ENVIRONMENT.items():
        os.environ.setdefault(name, value)


@contextmanager
def connected(api_url: str, advice: str, home: Path | None = None) -> Iterator[None]:
    """Points this process and its children at a server, once it answers. `home` is for Prefect's own files."""
    with variables(PREFECT_API_URL=api_url, **{"PREFECT_HOME": str(home)} if home else {}):
        _import_quietly()
        # Prefect reads the environment only once, and this may not be the process's first server.
        with pointing_at(api_url):
            wait_for_api(advice)
            try:
                yield
            finally:
                flush()


@contextmanager
def variables(**values: str) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)


def _import_quietly() -> None:
    """Prefect's log still goes to its server. Only its copy on the terminal is dropped."""
    for handler in console_handlers():
        handler.addFilter(lambda _: False)


def console_handlers() -> list[logging.Handler]:
    """Imports Prefect, which makes them."""
    from prefect.logging.configuration import ensure_logging_setup

    import assay.flows.check
    import assay.flows.research  # noqa: F401

    ensure_logging_setup()
    loggers = (logging.root, *logging.root.manager.loggerDict.values())
    return [handler for logger in loggers for handler in getattr(logger, "handlers", []) if handler.name == "console"]


def pointing_at(api_url: str) -> AbstractContextManager[object]:
    from prefect.settings import PREFECT_API_URL, temporary_settings

    return temporary_settings({PREFECT_API_URL: api_url})


def wait_for_api(advice: str) -> None:
    from prefect.client.orchestration import get_client

    with get_client(httpx_settings={"timeout": STARTUP_SECONDS}, sync_client=True) as client:
        if error := client.api_healthcheck():
            raise AssayError(f"Prefect at {client.api_url.host} does not answer ({error}). {advice}")


def flush() -> None:
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    APILogWorker.drain_all(timeout=10)
    EventsWorker.drain_all(timeout=10)
