"""One GET, to IP addresses that were checked, within a deadline.

This uses httpcore, the layer under httpx, because it lets us open the socket and time each read.
Proxies are not used: a proxy would resolve the name again, out of the guard's sight.
"""

import ssl
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.request import getproxies

import httpcore
import httpx

from assay.errors import SourceUnavailableError
from assay.sources.fetching.limits import Deadline, TooSlowError

_CONNECT_SECONDS = 5.0


@dataclass(frozen=True)
class Answer:
    status: int
    headers: httpx.Headers
    chunks: Iterator[bytes]


@dataclass(frozen=True)
class Connector:
    headers: Mapping[str, str]
    longest_silence: float
    tls: ssl.SSLContext

    @contextmanager
    def get(self, url: httpx.URL, addresses: Sequence[str], deadline: Deadline) -> Iterator[Answer]:
        """The Host header, SNI and the certificate's check all keep the name in `url`."""
        target = httpcore.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path)
        headers = [(b"Host", url.netloc), *httpx.Headers(self.headers).raw]
        timeouts = dict.fromkeys(("connect", "read", "write"), self.longest_silence)
        try:
            with (
                httpcore.ConnectionPool(self.tls, network_backend=_PinnedBackend(addresses, deadline)) as pool,
                pool.stream("GET", target, headers=headers, extensions={"timeout": timeouts}) as response,
            ):
                yield Answer(response.status, httpx.Headers(response.headers), response.iter_stream())
        except (httpcore.ConnectError, httpcore.ConnectTimeout) as error:
            failure = TooSlowError if isinstance(error, httpcore.ConnectTimeout) else SourceUnavailableError
            hint = "; pages are never fetched through a proxy" if url.scheme in getproxies() else ""
            raise failure(f"could not connect to {url.host} ({error}){hint}") from error
        except httpcore.TimeoutException as error:
            deadline.remaining()
            raise TooSlowError(f"no answer within {self.longest_silence:g} s") from error
        except (httpcore.NetworkError, httpcore.ProtocolError) as error:
            raise SourceUnavailableError(f"the connection broke ({error!s:.100})") from error


class _PinnedBackend(httpcore.NetworkBackend):
    def __init__(self, addresses: Sequence[str], deadline: Deadline) -> None:
        self._addresses = addresses
        self._deadline = deadline

    def connect_tcp(self, host: str, port: int, *_: Any, **__: Any) -> httpcore.NetworkStream:
        failure: Exception = httpcore.ConnectError("it has no address")
        for address in self._addresses:
            seconds = min(_CONNECT_SECONDS, self._deadline.remaining())
            try:
                return _TimedStream(httpcore.SyncBackend().connect_tcp(address, port, seconds), self._deadline)
            except (httpcore.ConnectError, httpcore.ConnectTimeout) as error:
                failure = error
        raise failure


class _TimedStream(httpcore.NetworkStream):
    """A time-out bounds only silence. Shortening it for each read also bounds a trickle, of headers or of a body."""

    def __init__(self, stream: httpcore.NetworkStream, deadline: Deadline) -> None:
        self._stream = stream
        self._deadline = deadline

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._stream.read(max_bytes, self._shortened(timeout))

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._stream.write(buffer, self._shortened(timeout))

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore.NetworkStream:
        self._stream = self._stream.start_tls(ssl_context, server_hostname, self._shortened(timeout))
        return self

    def close(self) -> None:
        self._stream.close()

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)

    def _shortened(self, timeout: float | None) -> float:
        try:
            return min(self._deadline.remaining(), timeout or float("inf"))
        except TooSlowError:
            self.close()  # httpcore does not close a stream that fails before its handshake.
            raise
