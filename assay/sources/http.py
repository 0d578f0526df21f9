"""A request that waits its turn, backs off, and gives up with one line that says why."""

import math
import ssl
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache, partial
from importlib.metadata import version

import httpx
from tenacity import RetryCallState, Retrying, retry_if_exception_type

from assay.errors import SourceUnavailableError

Turn = Callable[[], AbstractContextManager[object]]

USER_AGENT = f"Assay/{version('assay')} (research pipeline)"
_MAX_REDIRECTS = 5
_QUICK_RETRY_SECONDS = 0.5


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes


class Deadline:
    """The time that a service may take over one job, retries included. Waiting for a turn does not count."""

    def __init__(self, seconds: float = math.inf) -> None:
        self.seconds = seconds
        self._end = time.monotonic() + seconds

    @property
    def left(self) -> float:
        return self._end - time.monotonic()

    def postpone(self, seconds: float) -> None:
        self._end += seconds


class ReplyTooLargeError(SourceUnavailableError):
    """The reply outgrew its cap, as it would on any other try."""


class _RequestError(Exception):
    """A request failed for a reason that is not going to pass."""


class _TransientError(_RequestError):
    def __init__(self, cause: str, retry_after: float = 0.0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class _UnreachableError(_TransientError):
    """No connection was made. Most often the machine is offline, which waiting does not cure."""


@dataclass(frozen=True)
class _Call:
    url: str
    json: object
    max_bytes: int
    max_seconds: float
    accept: Collection[int]
    deadline: Deadline


@dataclass(frozen=True, kw_only=True)
class HttpService:
    """One outside service. Every request, each retry and redirect too, is made inside `with turn():`."""

    name: str
    timeout: float
    retries: int
    backoff: float
    turn: Turn = nullcontext
    busy_statuses: Collection[int] = (429,)
    longest_wait: float = 60.0
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    has_key: bool = False
    """Whether requests carry a key, and so may not be redirected to another server."""
    advice: Mapping[int, str] = field(default_factory=dict)
    """What the user can do about a status."""

    def get(
        self,
        url: str,
        *,
        max_bytes: int,
        max_seconds: float,
        accept: Collection[int] = (200,),
        deadline: Deadline | None = None,
        json: object = None,
    ) -> Reply:
        """The reply, if its status is in `accept`. The caps hold for each request. With `json` it is a POST."""
        call = _Call(url, json, max_bytes, max_seconds, accept, deadline or Deadline())
        retrying = Retrying(
            retry=retry_if_exception_type(_TransientError),
            stop=partial(self._is_spent, call.deadline),
            wait=self._pause,
            reraise=True,
        )
        try:
            return retrying(self._attempt, call)
        except _RequestError as error:
            raise SourceUnavailableError(f"{self.name} unavailable: {error}") from error

    def _attempt(self, call: _Call) -> Reply:
        try:
            return self._follow(call)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise _UnreachableError(f"could not connect to {error.request.url.host} ({error})") from error
        except httpx.TimeoutException as error:
            raise _TransientError(f"no answer within {min(self.timeout, call.deadline.seconds):g} s") from error
        except (httpx.InvalidURL, httpx.UnsupportedProtocol) as error:
            raise _RequestError(f"its address cannot be used ({error})") from error
        except httpx.RequestError as error:
            raise _TransientError(f"the connection broke ({error})") from error

    def _follow(self, call: _Call) -> Reply:
        with httpx.Client(headers={"User-Agent": USER_AGENT, **self.headers}, verify=_tls_context()) as client:
            request = client.build_request("GET" if call.json is None else "POST", call.url, json=call.json)
            for _ in range(_MAX_REDIRECTS + 1):
                with self._exchange(client, request, call.deadline) as response:
                    if response.status_code in call.accept:
                        return Reply(response.status_code, self._read(response, call))
                    if response.next_request is None:
                        raise self._refusal(response)
                if self.has_key and _origin(response.next_request.url) != _origin(request.url):
                    raise _RequestError("it redirects to another server, which is not given the key")
                request = response.next_request
        raise _RequestError("too many redirects")

    @contextmanager
    def _exchange(self, client: httpx.Client, request: httpx.Request, deadline: Deadline) -> Iterator[httpx.Response]:
        if (left := deadline.left) <= 0:
            raise _RequestError(f"no answer within {deadline.seconds:g} s")
        request.extensions["timeout"] = httpx.Timeout(min(self.timeout, left)).as_dict()
        with self.turn():
            deadline.postpone(left - deadline.left if math.isfinite(left) else 0)
            with closing(client.send(request, stream=True)) as response:
                yield response

    def _read(self, response: httpx.Response, call: _Call) -> bytes:
        # The time-out only bounds silence, so a trickle needs a deadline of its own.
        deadline = min(Deadline(call.max_seconds), call.deadline, key=lambda deadline: deadline.left)
        body = bytearray()
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > call.max_bytes:
                raise ReplyTooLargeError(f"{self.name} unavailable: its reply is over {call.max_bytes / 1e6:g} MB")
            if deadline.left < 0:
                raise _RequestError(f"its reply took over {deadline.seconds:g} s")
        return bytes(body)

    def _refusal(self, response: httpx.Response) -> _RequestError:
        status = response.status_code
        cause = f"HTTP {status} {httpx.codes.get_reason_phrase(status)}".strip()
        if status in self.advice:
            cause += f" ({self.advice[status]})"
        if response.is_server_error or status in self.busy_statuses:
            return _TransientError(cause, seconds_until(response.headers.get("Retry-After", "0")))
        return _RequestError(cause)

    def _is_spent(self, deadline: Deadline, state: RetryCallState) -> bool:
        retries = min(self.retries, 1) if isinstance(_failure(state), _UnreachableError) else self.retries
        return state.attempt_number > retries or self._pause(state) >= deadline.left

    def _pause(self, state: RetryCallState) -> float:
        failure = _failure(state)
        if isinstance(failure, _UnreachableError):
            return min(self.backoff, _QUICK_RETRY_SECONDS)
        return min(max(self.backoff * 2.0 ** (state.attempt_number - 1), failure.retry_after), self.longest_wait)


def _origin(url: httpx.URL) -> tuple[str, bytes]:
    return url.scheme, url.netloc


def _failure(state: RetryCallState) -> _TransientError:
    failure = state.outcome and state.outcome.exception()
    assert isinstance(failure, _TransientError), "only transient failures are retried"
    return failure


def seconds_until(retry_after: str) -> float:
    """Retry-After is a number of seconds or a date. Anything else leaves the wait to the back-off."""
    if retry_after.isdecimal():
        return float(retry_after)
    try:
        moment = parsedate_to_datetime(retry_after)
    except (ValueError, OverflowError):
        return 0.0
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()


@cache
def _tls_context() -> ssl.SSLContext:
    """Loading the certificates is most of the cost of making a client."""
    return httpx.create_ssl_context()
