"""Gives a command a Prefect API: the one in PREFECT_API_URL, that of `assay up`, or else a private server.

Prefect can start a temporary server itself, but only after its own slow import, and that one writes on our terminal.
This module does not import Prefect until the environment is set.

A command owns its process, and takes `prefect_session`. A call from someone's program takes `embedded_session`.
"""

import atexit
import logging
import os
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path

from assay.errors import AssayError
from assay.orchestration.record import recorded_address
from assay.orchestration.servers import Server, private_server, secluded_server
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

_in_embedded_session = ContextVar("in_embedded_session", default=False)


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


@contextmanager
def embedded_session(settings: Settings) -> Iterator[None]:
    """Leaves the environment as it was, and is safe in threads. Inside a flow or task, its Prefect is used as it is."""
    if _host.is_in_callers_run():
        yield
        return
    api_url, advice = _host.connect(settings)
    quiet = _in_embedded_session.set(True)
    try:
        with _host.delivering_events_to(api_url), _pointing_at(api_url):
            _wait_for_api(advice)
            yield
    finally:
        _in_embedded_session.reset(quiet)


class _Host:
    """What the embedded sessions of one process share."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._servers: dict[Path, Server] = {}
        self._running = ExitStack()
        self._visitors = 0

    def is_in_callers_run(self) -> bool:
        with self._lock:  # Another thread may be halfway through importing Prefect.
            if "prefect" not in sys.modules:
                return False
            from prefect.context import FlowRunContext, TaskRunContext

            return bool(FlowRunContext.get() or TaskRunContext.get())

    def connect(self, settings: Settings) -> tuple[str, str]:
        """A server's address, and what to do if it does not answer."""
        no_telemetry = {name: value for name, value in DEFAULT_ENVIRONMENT.items() if name not in os.environ}
        with self._lock, variables(**no_telemetry):
            if api_url := running_server(settings):
                advice = GUEST_ADVICE if os.environ.get("PREFECT_API_URL") else UP_ADVICE
            else:
                server = self._kept_server(prefect_home(settings))
                api_url, advice = server.api_url, f"See {server.log}."
            for handler in _console_handlers():
                handler.addFilter(_is_callers_record)
        return api_url, advice

    @contextmanager
    def delivering_events_to(self, api_url: str) -> Iterator[None]:
        """Prefect's one event sender stays with the first server that it meets, until it is drained."""
        from prefect.settings import PREFECT_API_URL

        if api_url == PREFECT_API_URL.value():
            yield
            return
        with self._lock:
            if not self._visitors:
                _flush_off_loop()
            self._visitors += 1
        try:
            yield
        finally:
            with self._lock:
                self._visitors -= 1
                if not self._visitors:
                    _flush_off_loop()

    def stop_servers(self) -> None:
        self._running.close()

    def _kept_server(self, home: Path) -> Server:
        if home not in self._servers or self._servers[home].process.poll() is not None:
            log.info("Starting Prefect")
            self._servers[home] = server = self._running.enter_context(private_server(home))
            # Closing its input is not enough where a fork of this process holds the pipe open too.
            self._running.callback(server.process.terminate)
        return self._servers[home]


_host = _Host()
atexit.register(_host.stop_servers)


def turn_off_telemetry() -> None:
    for name, value in DEFAULT_ENVIRONMENT.items():
        os.environ.setdefault(name, value)


@contextmanager
def connected(api_url: str, advice: str, home: Path | None = None) -> Iterator[None]:
    """Points this process and its children at a server, once it answers. `home` is for Prefect's own files."""
    with variables(PREFECT_API_URL=api_url, **{"PREFECT_HOME": str(home)} if home else {}):
        _import_quietly()
        # Prefect reads the environment only once, and this may not be the process's first server.
        with _pointing_at(api_url):
            _wait_for_api(advice)
            try:
                yield
            finally:
                _flush()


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
    for handler in _console_handlers():
        handler.addFilter(lambda _: False)


def _is_callers_record(record: logging.LogRecord) -> bool:
    return not (_in_embedded_session.get() and record.name.startswith("prefect"))


def _console_handlers() -> list[logging.Handler]:
    """Imports Prefect, which makes them."""
    from prefect.logging.configuration import ensure_logging_setup

    import assay.flows.check
    import assay.flows.research  # noqa: F401

    ensure_logging_setup()
    loggers = (logging.root, *logging.root.manager.loggerDict.values())
    return [handler for logger in loggers for handler in getattr(logger, "handlers", []) if handler.name == "console"]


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


def _flush_off_loop() -> None:
    """On a thread with an event loop, as in a notebook, Prefect would return a coroutine and drain nothing."""
    with ThreadPoolExecutor(1) as thread:
        thread.submit(_flush).result()
