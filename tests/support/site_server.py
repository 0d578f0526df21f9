"""A web site on loopback, and a resolver that knows only this machine."""

import socket
import ssl
from dataclasses import dataclass, field

from assay.settings import Settings
from assay.sources.fetching import Fetcher, Limits
from tests.support.http_server import LoopbackServer, Request, Response

HTML = "text/html; charset=utf-8"


def page(text: str, title: str = "Kelp notes", **meta: str) -> bytes:
    tags = "".join(f'<meta name="{name}" content="{content}">' for name, content in meta.items())
    return f"<!doctype html><html><head><title>{title}</title>{tags}</head><body><p>{text}</p></body></html>".encode()


class SiteServer(LoopbackServer):
    """Serves what was put on it, under any host name. Everything else, robots.txt too, is 404."""

    def __init__(self):
        super().__init__()
        self._pages: dict[str, Response] = {}

    @property
    def port(self) -> int:
        return self._server.server_port

    @property
    def paths(self) -> list[str]:
        return [request.path for request in self.requests]

    def at(self, host: str, path: str) -> str:
        return f"http://{host}:{self.port}{path}"

    def put(self, path: str, body: bytes, content_type: str = HTML, headers: dict[str, str] | None = None) -> str:
        self._pages[path] = Response(200, body, {"Content-Type": content_type, **(headers or {})})
        return self.url + path

    def redirect(self, path: str, location: str) -> str:
        self._pages[path] = Response(302, headers={"Location": location})
        return self.url + path

    def robots(self, text: str) -> None:
        self.put("/robots.txt", text.encode(), "text/plain")

    def use_tls(self, tls: ssl.SSLContext) -> None:
        accept = self._server.get_request

        def accept_with_tls():
            connection, client = accept()
            return tls.wrap_socket(connection, server_side=True), client

        self._server.get_request = accept_with_tls

    def respond(self, request: Request) -> Response:
        return self._pages.get(request.path, Response(404))


@dataclass
class LoopbackResolver:
    """Every name is 127.0.0.1, so a broken guard could reach nothing but a test's own server."""

    unknown: tuple[str, ...] = ()
    asked: list[str] = field(default_factory=list)

    def __call__(self, host: str) -> list[str]:
        self.asked.append(host)
        if host in self.unknown:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return ["127.0.0.1"]


def loopback_fetcher(*private_hosts: str, limits: Limits | None = None, resolve=None, **settings) -> Fetcher:
    return Fetcher(
        Settings(private_hosts=private_hosts, **settings),
        resolve=resolve or LoopbackResolver(),
        limits=limits or Limits(interval=0),
    )
