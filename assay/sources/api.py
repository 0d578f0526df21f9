"""A service's JSON API: paced, given its key, and trusted only when its reply has the promised shape."""

import json
import logging
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from http import HTTPStatus
from typing import TypeVar
from urllib.parse import quote, urlencode

from pydantic import BaseModel, SecretStr

from assay.errors import SourceUnavailableError
from assay.settings import Settings
from assay.sources.http import USER_AGENT, Deadline, HttpService, Reply, Turn
from assay.sources.pacing import turn
from assay.sources.queueing import Queue
from assay.store.database import Database

M = TypeVar("M", bound=BaseModel)
Parameters = Mapping[str, str | int | None]

_MAX_REPLY_BYTES = 30_000_000
_KEY = re.compile(r"[!-~]+")
_KEY_IN_ADDRESS = re.compile(r"(?<=api_key=)[^&\s\"']+")
_THIS_MACHINE = re.compile(r"https?://(?:localhost|127\.0\.0\.1|\[::1\])(?:[:/]|$)")


@dataclass(frozen=True, kw_only=True)
class Terms:
    """What a service asks of its callers."""

    interval: float = 0.0
    in_series: bool = False
    key: SecretStr | None = None
    key_in_address: bool = False
    """As `api_key=`, and not as a bearer token."""
    wants_contact: bool = False
    busy_statuses: Collection[int] = (429,)
    advice: Mapping[int, str] = field(default_factory=dict)


class Api:
    def __init__(self, name: str, url: str, terms: Terms, settings: Settings, database: Database) -> None:
        self._url = url.rstrip("/")
        self._terms = terms
        self._key = terms.key.get_secret_value().strip() if terms.key else ""
        self._queue = Queue() if terms.in_series else None
        headers = {}
        if self._key and not terms.key_in_address:
            headers["Authorization"] = f"Bearer {self._key}"
        if terms.wants_contact and settings.contact_email:
            headers["User-Agent"] = f"{USER_AGENT} (mailto:{quote(settings.contact_email, safe='@+')})"
        self._http = HttpService(
            name=name,
            timeout=settings.http_timeout,
            retries=settings.http_retries,
            backoff=settings.http_backoff,
            turn=_pace(name, url, terms, database),
            busy_statuses=terms.busy_statuses,
            headers=headers,
            has_key=bool(self._key),
            advice=terms.advice,
        )

    def get(self, path: str, parameters: Parameters, shape: type[M], deadline: Deadline) -> M:
        return self.parse(self.request(path, parameters, deadline), shape)

    def find(self, path: str, parameters: Parameters, shape: type[M], deadline: Deadline) -> M | None:
        """None where the service has no such record."""
        reply = self.request(path, parameters, deadline, also=(HTTPStatus.NOT_FOUND,))
        return None if reply.status == HTTPStatus.NOT_FOUND else self.parse(reply, shape)

    def request(
        self, path: str, parameters: Parameters, deadline: Deadline, *, json: object = None, also: Collection[int] = ()
    ) -> Reply:
        """A reply with status 200 or one in `also`. Parameters that are None are left out."""
        if self._key and not _KEY.fullmatch(self._key):
            # Checked here, since the HTTP library's own complaint would quote the key.
            raise self.failure("its key holds spaces or unusual characters; copy it again")
        if self._key and self._terms.key_in_address:
            parameters = {**parameters, "api_key": self._key}
        query = urlencode({name: value for name, value in parameters.items() if value is not None})
        with self._queue.place(deadline) if self._queue else nullcontext():
            return self._http.get(
                f"{self._url}{path}?{query}".removesuffix("?"),
                max_bytes=_MAX_REPLY_BYTES,
                max_seconds=deadline.seconds,
                accept=(HTTPStatus.OK, *also),
                deadline=deadline,
                json=json,
            )

    def parse(self, reply: Reply, shape: type[M]) -> M:
        try:
            return shape.model_validate(json.loads(reply.body))
        except (ValueError, RecursionError):
            # Not chained: the parser's error quotes the reply, which may repeat the key.
            raise self.failure("its reply was an error page or not in the documented form") from None

    def failure(self, cause: str) -> SourceUnavailableError:
        return SourceUnavailableError(f"{self._http.name} unavailable: {cause}")


def _pace(name: str, url: str, terms: Terms, database: Database) -> Turn:
    """The limits are those of the public services, so a server on this machine is not held to them."""
    if not terms.interval or _THIS_MACHINE.match(url):
        return nullcontext
    whole_turn = partial(turn, database, name.lower().replace(" ", "-"), terms.interval)
    return whole_turn if terms.in_series else partial(_start_of, whole_turn)


@contextmanager
def _start_of(whole_turn: Turn) -> Iterator[None]:
    """Requests start an interval apart, and may overlap."""
    with whole_turn():
        pass
    yield


def _hide_keys(record: logging.LogRecord) -> bool:
    message = record.getMessage()
    if _KEY_IN_ADDRESS.search(message):
        record.msg, record.args = _KEY_IN_ADDRESS.sub("***", message), ()
    return True


# These log each request's address and each reply's headers.
for _logger in ("httpx", "httpcore.http11"):
    logging.getLogger(_logger).addFilter(_hide_keys)
