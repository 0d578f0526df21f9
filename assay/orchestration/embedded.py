"""Gives a call from someone's program a Prefect API, and leaves their process as it was."""

import atexit
import logging
import os
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path

from assay.orchestration.servers import Server, private_server
from assay.orchestration.session import (
    DEFAULT_ENVIRONMENT,
    GUEST_ADVICE,
    UP_ADVICE,
    console_handlers,
    flush,
    pointing_at,
    prefect_home,
    running_server,
    variables,
    wait_for_api,
)
from assay.progress import log
from assay.settings import Settings

_in_embedded_session = ContextVar("in_embedded_session", default=False)


@contextmanager
def embedded_session(settings: Settings) -> Iterator[None]:
    """Leaves the environment as it was, and is safe in threads. Inside a flow or task, its Prefect is used as it is."""
    if _host.is_in_callers_run():
        yield
        return
    api_url, advice = _host.connect(settings)
    quiet = _in_embedded_session.set(True)
    try:
        with _host.delivering_events_to(api_url), pointing_at(api_url):
            wait_for_api(advice)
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
            for handler in console_handlers():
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


def _is_callers_record(record: logging.LogRecord) -> bool:
    return not (_in_embedded_session.get() and record.name.startswith("prefect"))


def _flush_off_loop() -> None:
    """On a thread with an event loop, as in a notebook, Prefect would return a coroutine and drain nothing."""
    with ThreadPoolExecutor(1) as thread:
        thread.submit(flush).result()
