"""A GET that waits its turn, backs off, and gives up with one line that says why."""

import ssl
import time
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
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

    def get(self, url: str, *, max_bytes: int, max_seconds: float, accept: Collection[int] = (200,)) -> Reply:
        """The reply, if its status is in `accept`. The caps hold for each request; waiting for a turn is free."""
        retrying = Retrying(
            retry=retry_if_exception_type(_TransientError), stop=self._is_spent, wait=self._pause, reraise=True
        )
        try:
            return retrying(self._attempt, url, max_bytes, max_seconds, accept)
        except _RequestError as error:
            raise SourceUnavailableError(f"{self.name} unavailable: {error}") from error

    def _attempt(self, url: str, max_bytes: int, max_seconds: float, accept: Collection[int]) -> Reply:
        try:
            return self._follow(url, max_bytes, max_seconds, accept)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise _UnreachableError(f"could not connect to {error.request.url.host} ({error})") from error
        except httpx.TimeoutException as error:
            raise _TransientError(f"no answer within {self.timeout:g} s") from error
        except (httpx.InvalidURL, httpx.UnsupportedProtocol) as error:
            raise _RequestError(f"its address cannot be used ({error})") from error
        except httpx.RequestError as error:
            raise _TransientError(f"the connection broke ({error})") from error

    def _follow(self, url: str, max_bytes: int, max_seconds: float, accept: Collection[int]) -> Reply:
        with httpx.Client(headers={"User-Agent": USER_AGENT}, timeout=self.timeout, verify=_tls_context()) as client:
            for _ in range(_MAX_REDIRECTS + 1):
                with self.turn(), client.stream("GET", url) as response:
                    if response.status_code in accept:
                        return Reply(response.status_code, self._read(response, max_bytes, max_seconds))
                    if response.next_request is None:
                        raise self._refusal(response)
                    url = str(response.next_request.url)
        raise _RequestError("too many redirects")

    def _read(self, response: httpx.Response, max_bytes: int, max_seconds: float) -> bytes:
        # The time-out only bounds silence, so a trickle needs a deadline of its own.
        deadline = time.monotonic() + max_seconds
        body = bytearray()
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > max_bytes:
                raise ReplyTooLargeError(f"{self.name} unavailable: its reply is over {max_bytes / 1e6:g} MB")
            if time.monotonic() > deadline:
                raise _RequestError(f"its reply took over {max_seconds:g} s")
        return bytes(body)

    def _refusal(self, response: httpx.Response) -> _RequestError:
        cause = f"HTTP {response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}".strip()
        if response.is_server_error or response.status_code in self.busy_statuses:
            return _TransientError(cause, _seconds_until(response.headers.get("Retry-After", "0")))
        return _RequestError(cause)

    def _is_spent(self, state: RetryCallState) -> bool:
        retries = min(self.retries, 1) if isinstance(_failure(state), _UnreachableError) else self.retries
        return state.attempt_number > retries

    def _pause(self, state: RetryCallState) -> float:
        failure = _failure(state)
        if isinstance(failure, _UnreachableError):
            return min(self.backoff, _QUICK_RETRY_SECONDS)
        return min(max(self.backoff * 2.0 ** (state.attempt_number - 1), failure.retry_after), self.longest_wait)


def _failure(state: RetryCallState) -> _TransientError:
    failure = state.outcome and state.outcome.exception()
    assert isinstance(failure, _TransientError), "only transient failures are retried"
    return failure


def _seconds_until(retry_after: str) -> float:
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
