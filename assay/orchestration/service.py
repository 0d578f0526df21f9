"""`assay up`: a server unless there is one, Assay's deployments on it, and a worker."""

import os
import re
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from assay.errors import AssayError, InputError
from assay.orchestration.record import recording
from assay.orchestration.servers import Server, full_server
from assay.orchestration.session import (
    GUEST_ADVICE,
    UP_ADVICE,
    connected,
    prefect_home,
    running_server,
    turn_off_telemetry,
    variables,
)
from assay.progress import log
from assay.schemas.requests import EngineName
from assay.schemas.snapshots import sha256
from assay.settings import Settings
from assay.store import Store

if TYPE_CHECKING:
    from assay.orchestration.registration import Plan


@dataclass(frozen=True)
class Service:
    settings: Settings
    port: int
    pool: str | None
    engines: Mapping[str, EngineName | None]
    limit: int
    with_worker: bool
    tell: Callable[[str], None]

    def dry_run(self) -> None:
        turn_off_telemetry()
        if api_url := running_server(self.settings):
            with self._connected(api_url, None):
                plan = self._plan()
        else:
            from assay.orchestration.registration import Plan

            self.tell(f"would start a server on port {self.port}, and update in place what an earlier one left")
            plan = Plan.make(None, None, self.engines)
        for verb, subject in plan.steps():
            self.tell(f"would {verb} {subject}")
        if self.with_worker and plan.pool_type == "process":
            self.tell(f"would start a worker that takes {self.limit} at a time")

    def run(self) -> None:
        """Until it is stopped, or at once if this process has neither a server nor a worker to keep."""
        turn_off_telemetry()
        Store(self.settings)  # A store that cannot be opened is better reported now than by every run.
        home = prefect_home(self.settings)
        home.mkdir(exist_ok=True)
        # Runs start in a folder of their own, where a relative path would mean something else.
        paths = variables(ASSAY_HOME=str(self.settings.home), ASSAY_MODEL_CACHE=str(self.settings.model_cache))
        polling = variables(PREFECT_WORKER_QUERY_SECONDS=os.environ.get("PREFECT_WORKER_QUERY_SECONDS", "2"))
        with paths, polling, ExitStack() as stack:
            with FileLock(home / "up.lock"):
                server = None
                if not (api_url := running_server(self.settings)):
                    server = stack.enter_context(full_server(home, self.port))
                    api_url = server.api_url
                    log.info("Starting Prefect")
                    stack.enter_context(recording(home, api_url))
                stack.enter_context(self._connected(api_url, server))
                plan = self._register()
            works = self._becomes_worker(stack, plan, api_url)
            with _stop_requests() as stop:
                self._announce(api_url, stays=works or server is not None)
                _keep(server, plan.pool if works else None, self.limit, stop)

    @contextmanager
    def _connected(self, api_url: str, server: Server | None) -> Iterator[None]:
        is_guest = bool(os.environ.get("PREFECT_API_URL"))
        advice = f"See {server.log}." if server else GUEST_ADVICE if is_guest else UP_ADVICE
        with connected(api_url, advice, None if is_guest else prefect_home(self.settings)):
            from prefect.exceptions import PrefectHTTPStatusError

            try:
                yield
            except PrefectHTTPStatusError as error:
                raise AssayError(
                    f"Prefect answered {error.response.status_code} to {error.request.url.path}. "
                    "Check the server's log, and that PREFECT_API_KEY or PREFECT_API_AUTH_STRING lets you deploy."
                ) from error

    def _plan(self) -> "Plan":
        from prefect import get_client

        from assay.orchestration.registration import Plan

        with get_client(sync_client=True) as client:
            return Plan.make(client, self.pool, self.engines)

    def _register(self) -> "Plan":
        from prefect import get_client

        from assay.tasks.keys import anthropic_key

        plan = self._plan()
        with get_client(sync_client=True) as client:
            plan.apply(client)
        for _, subject in plan.steps():
            self.tell(subject)
        if "claude" in self.engines.values():
            try:
                anthropic_key()
            except InputError as error:  # Not a refusal: the block may be made in the UI that is starting now.
                log.warning("%s", error)
        return plan

    def _becomes_worker(self, stack: ExitStack, plan: "Plan", api_url: str) -> bool:
        if not self.with_worker:
            return False
        if plan.pool_type != "process":
            self.tell(
                f"no worker here: the pool's own {plan.pool_type} workers take the runs, and need Assay installed"
            )
            return False
        lock = FileLock(prefect_home(self.settings) / f"worker-{sha256(api_url + plan.pool)[:12]}.lock", blocking=False)
        try:
            stack.enter_context(lock)
        except Timeout:
            self.tell("worker already running for this home")
            return False
        self.tell(f"worker (limit of {self.limit} at a time)")
        return True

    def _announce(self, api_url: str, *, stays: bool) -> None:
        from prefect.settings import get_current_settings

        ui_url = get_current_settings().ui_url or api_url.rstrip("/").removesuffix("/api")
        self.tell(f"\nUI: {_without_password(ui_url)}")
        self.tell(f"For Prefect's commands: export PREFECT_API_URL={_without_password(api_url)}")
        self.tell("Assay is up. Ctrl-C stops it." if stays else "Assay is up.")


def _keep(server: Server | None, pool: str | None, limit: int, stop: threading.Event) -> None:
    from prefect import get_client

    from assay.orchestration.crashes import mark_stopped
    from assay.orchestration.worker import POLL_SECONDS, work

    def server_died() -> bool:
        return server is not None and server.process.poll() is not None

    interrupted = work(pool, limit, lambda: stop.is_set() or server_died()) if pool else set()
    while server and not server_died() and not stop.wait(POLL_SECONDS):
        pass
    if server and server_died():
        raise AssayError(f"Prefect's server stopped. See {server.log}, and start `assay up` again.")
    with get_client(sync_client=True) as client:
        if count := mark_stopped(client, interrupted):
            log.info("Runs interrupted: %d. Retry them in the UI, or use `assay runs` and `assay resume`.", count)


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    stop = threading.Event()
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # Unless under nohup.
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, lambda *_: stop.set()) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _without_password(url: str) -> str:
    return re.sub(r"//[^/]*@", "//", url)
