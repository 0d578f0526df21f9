"""One role's line to Claude: each request is counted, reserved, sent with bounded waits, settled and recorded."""

import atexit
import json
import os
import random
import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar

import anthropic
from pydantic import ValidationError

from assay.engines.claude.failures import CallFailedError, Diagnosis
from assay.engines.claude.replies import Count, Json, R, Reply
from assay.errors import BudgetExhaustedError, ModelBusyError, ModelError
from assay.progress import log
from assay.runs.budget import Budget, Reservation
from assay.runs.prices import model_for, model_setting
from assay.runs.run import Run
from assay.schemas.costs import Role
from assay.schemas.runs import Event
from assay.settings import Settings
from assay.store.runs import insert_event

T = TypeVar("T")

DEFAULT_URL = "https://api.anthropic.com"
CONNECT_SECONDS = 10.0
MAX_ATTEMPTS = 8
# Each of these is charged in full, so few are risked.
MAX_UNKNOWN_OUTCOMES = 2


class Line:
    def __init__(self, settings: Settings, run: Run, api_key: str, role: Role) -> None:
        self.role = role
        self.model = model_for(settings, role)
        self.budget = Budget(settings, run)
        self._settings = settings
        self._run = run
        self._api_key = api_key.strip()
        self._diagnosis = Diagnosis(self._api_key, self.model, model_setting(settings, role))

    def count(self, body: Json) -> int:
        ask = partial(self._patiently, partial(self._post, "count_tokens", body, Count))
        return self._run.memos.remember(f"claude-count:{fingerprint(body)}", Count, ask).input_tokens

    def recorded(self, key: str) -> Reply | None:
        return self._run.memos.get(key, Reply)

    def pay(self, key: str, body: Json, max_tokens: int) -> Reply:
        """Sends the request, and records its reply under `key`."""
        counted = self.count(body)
        return self._patiently(partial(self._attempt, key, body, counted, max_tokens))

    def _attempt(self, key: str, body: Json, counted: int, max_tokens: int) -> Reply:
        with self.budget.reserve(self.role, counted, max_tokens) as reservation:
            started = time.monotonic()
            try:
                reply = self._post("create", body | {"max_tokens": max_tokens}, Reply)
            except CallFailedError as failure:
                self._record_failure(reservation, started, failure)
                raise
            is_first = self._record_reply(reservation, started, key, reply)
        # Another process may have recorded its own reply meanwhile, and that is the one that a replay will see.
        return reply if is_first else self.recorded(key) or reply

    def _record_reply(self, reservation: Reservation, started: float, key: str, reply: Reply) -> bool:
        database = self._run.store.database
        with database.write() as connection:
            cost = reservation.settle(connection, reply.billed)
            details = {"decision": str(reply.stop_reason), "cost_usd": cost} | reply.billed.model_dump()
            insert_event(database, connection, self._run.id, self._event("model_called", reservation, started, details))
            return self._run.memos.put_first(connection, key, reply)

    def _record_failure(self, reservation: Reservation, started: float, failure: CallFailedError) -> None:
        database = self._run.store.database
        with database.write() as connection:
            cost = reservation.forfeit(connection) if failure.maybe_billed else reservation.release(connection)
            details = {"decision": failure.cause, "cost_usd": cost} | ({"reply": failure.body} if failure.body else {})
            insert_event(database, connection, self._run.id, self._event("model_failed", reservation, started, details))

    def _event(self, action: str, reservation: Reservation, started: float, details: Json) -> Event:
        duration_ms = round((time.monotonic() - started) * 1000)
        call = {"call_id": reservation.id, "model": self.model, "duration_ms": duration_ms}
        return Event(step=self.role, action=action, **call | details)

    def _patiently(self, attempt: Callable[[], T]) -> T:
        """Tries again after failures that may pass, until `claude_max_wait` after the first."""
        failures: list[CallFailedError] = []
        deadline = float("inf")
        while True:
            try:
                return attempt()
            except CallFailedError as failure:
                failures.append(failure)
            except BudgetExhaustedError as error:
                if any(failure.maybe_billed for failure in failures):
                    raise ModelBusyError(f"{failures[-1].cause}, and another try does not fit. {error}") from error
                raise
            last = failures[-1]
            deadline = min(deadline, time.monotonic() + self._settings.claude_max_wait)
            # Jitter keeps parallel tasks from coming back together.
            backoff = self._settings.http_backoff * 2 ** (len(failures) - 1) * random.uniform(0.75, 1)
            pause = max(last.retry_after, backoff)
            if not _worth_another_try(failures) or time.monotonic() + pause > deadline:
                raise last.for_user()
            log.info("%s. Trying again in %.0f s.", last.cause, pause)
            time.sleep(pause)

    def _post(self, method: str, body: Json, kind: type[R]) -> R:
        # Raw, so that blocks go back exactly as they came and a body that is not the API's is noticed.
        send = getattr(self._client().messages.with_raw_response, method)
        try:
            text = send(**body).http_response.text
        except anthropic.APIError as error:
            # Not chained: the SDK's error may quote the key.
            raise self._diagnosis.of_error(error) from None
        try:
            return kind.model_validate_json(text)
        except ValidationError:
            raise self._diagnosis.of_junk(text) from None

    def _client(self) -> anthropic.Anthropic:
        if not (self._api_key and self._api_key.isascii() and self._api_key.isprintable()):
            raise ModelError("ANTHROPIC_API_KEY is empty or holds characters that no key has. Copy it again.")
        timeout = self._settings.claude_timeout
        return anthropic.Anthropic(
            api_key=self._api_key,
            base_url=os.environ.get("ANTHROPIC_BASE_URL") or DEFAULT_URL,
            timeout=anthropic.Timeout(timeout, connect=min(timeout, CONNECT_SECONDS)),
            max_retries=0,
            open_telemetry=False,
            http_client=_connections(),
        )


def fingerprint(request: Json) -> str:
    return json.dumps(request, sort_keys=True)


def _worth_another_try(failures: list[CallFailedError]) -> bool:
    unknown_outcomes = sum(failure.maybe_billed for failure in failures)
    return failures[-1].may_pass and len(failures) < MAX_ATTEMPTS and unknown_outcomes < MAX_UNKNOWN_OUTCOMES


@cache
def _connections() -> Any:
    client = anthropic.DefaultHttpxClient()
    atexit.register(client.close)
    return client
