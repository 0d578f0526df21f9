"""A threaded loopback HTTP server whose faults a test can script."""

import itertools
import json
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass(frozen=True)
class Request:
    path: str
    time: float
    query: dict[str, str]
    headers: dict[str, str]
    method: str = "GET"
    body: bytes = b""

    def json(self):
        return json.loads(self.body)


@dataclass(frozen=True)
class Response:
    status: int = 200
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)

    @classmethod
    def json(cls, value, status=200, headers=None):
        return cls(status, json.dumps(value).encode(), {"Content-Type": "application/json", **(headers or {})})


@dataclass(frozen=True)
class Slow:
    """The usual answer, after a silence."""

    seconds: float


@dataclass(frozen=True)
class Trickle:
    """The usual answer, with a pause after each byte."""

    seconds: float


@dataclass(frozen=True)
class CutOff:
    """Half of the usual answer, then a closed connection."""


HTML_PAGE = Response(200, b"<html><body><h1>Please try again later</h1></body></html>", {"Content-Type": "text/html"})
USUAL = None
Step = int | Response | Slow | Trickle | CutOff | None


class LoopbackServer:
    """A context manager. Subclasses give the usual answers in `respond`."""

    def __init__(self):
        self.requests: list[Request] = []
        self._scripts: dict[str, Iterator[Step]] = {}
        self._lock = threading.Lock()
        self._closing = threading.Event()

    def __enter__(self):
        owner = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                # A client that has timed out hangs up before the answer.
                with suppress(ConnectionError):
                    owner._serve(self)

            def do_POST(self):
                self.do_GET()

            def log_message(self, format, *args):
                """Requests are recorded, not printed."""

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.daemon_threads = False
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def respond(self, request: Request) -> Response:
        return Response(body=b"hello")

    def script(self, prefix: str, *steps: Step) -> None:
        """Answer the next requests under `prefix` with these steps, then as usual. A number is a bare status."""
        self._scripts[prefix] = iter(steps)

    def always(self, prefix: str, step: Step) -> None:
        self._scripts[prefix] = itertools.repeat(step)

    def recover(self) -> None:
        self._scripts.clear()

    def _record(self, request: Request) -> Step:
        with self._lock:
            self.requests.append(request)
            prefix = max(filter(request.path.startswith, self._scripts), key=len, default=None)
            return USUAL if prefix is None else next(self._scripts[prefix], USUAL)

    def _serve(self, handler: BaseHTTPRequestHandler) -> None:
        url = urlsplit(handler.path)
        body = handler.rfile.read(int(handler.headers.get("Content-Length", 0)))
        query, headers = dict(parse_qsl(url.query)), dict(handler.headers)
        request = Request(unquote(url.path), time.monotonic(), query, headers, handler.command, body)
        step = self._record(request)
        if isinstance(step, int):
            step = Response(step)
        response = step if isinstance(step, Response) else self.respond(request)
        if isinstance(step, Slow):
            self._closing.wait(step.seconds)
        handler.send_response(response.status)
        for name, value in {"Content-Length": str(len(response.body)), **response.headers}.items():
            handler.send_header(name, value)
        handler.end_headers()
        match step:
            case CutOff():
                handler.wfile.write(response.body[: len(response.body) // 2])
            case Trickle(seconds):
                for byte in response.body:
                    handler.wfile.write(bytes([byte]))
                    self._closing.wait(seconds)
            case _:
                handler.wfile.write(response.body)
