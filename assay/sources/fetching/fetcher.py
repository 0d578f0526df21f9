"""Follows an address to its page, asking the guard, robots.txt and the host's limits at every step."""

import threading
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property, partial
from typing import TypeVar

import httpx

from assay.errors import SourceUnavailableError
from assay.schemas.sources import Document
from assay.settings import Settings
from assay.sources.fetching.addresses import Guard, Resolver, host_of, is_listed, parse_address, system_resolver
from assay.sources.fetching.bodies import pieces_of
from assay.sources.fetching.connection import Answer, Connector
from assay.sources.fetching.documents import Download, as_web_source, document_of
from assay.sources.fetching.hosts import Host
from assay.sources.fetching.limits import Deadline, Limits
from assay.sources.fetching.parsers import Parsers
from assay.sources.fetching.robots import RobotsFile, Rules
from assay.sources.http import USER_AGENT, seconds_until

T = TypeVar("T")

_ACCEPT = "text/html, application/xhtml+xml, application/pdf, text/*;q=0.8, */*;q=0.5"
_REDIRECTS = (301, 302, 303, 307, 308)
_BUSY = (429, 503)
# A run has other pages to turn to. A user who typed an address wants that one, however large.
_USER_PATIENCE = 6


class Fetcher:
    """Safe to share between threads. Limits and robots.txt are kept for each fetcher, so a process wants one."""

    def __init__(
        self, settings: Settings, *, resolve: Resolver = system_resolver, limits: Limits | None = None
    ) -> None:
        self._settings = settings
        self._resolve = resolve
        self._limits = limits or Limits()
        self._parsers = Parsers(settings.parse_timeout)
        self._lock = threading.Lock()
        self._hosts: dict[str, Host] = defaultdict(partial(Host, self._limits.requests_at_once))
        self._robots: dict[httpx.URL, RobotsFile] = defaultdict(partial(RobotsFile, settings.http_timeout / 2))

    def fetch(self, url: str, *, from_user: bool = False) -> Download:
        """Raises SourceUnavailableError, whose message leaves the address to the caller.

        `from_user` lets this address be private, but not another host that it redirects to.
        """
        address = parse_address(url)
        guard = Guard(self._resolve, self._settings.private_hosts, address if from_user else None)
        deadline = Deadline(self._settings.http_timeout * (_USER_PATIENCE if from_user else 1))
        return self._follow(address, guard, deadline, self._download, partial(self._obey_robots, guard, deadline))

    def read(self, url: str, *, from_user: bool = False) -> Document:
        """Also raises UnreadableFileError, if what came holds no text to read."""
        download = self.fetch(url, from_user=from_user)
        with self._parsers.borrow() as extractor:
            document = document_of(download, parse_address(url), extractor)
        return as_web_source(document, download.url, self._settings.credible_domains, from_user=from_user)

    def close(self) -> None:
        """Ends the parser processes now. Otherwise they end a few seconds after the last `read`."""
        self._parsers.close_if_idle()

    def _follow(
        self,
        url: httpx.URL,
        guard: Guard,
        deadline: Deadline,
        take: Callable[[httpx.URL, Answer], T],
        interval_for: Callable[[httpx.URL], float],
    ) -> T:
        """What `take` makes of the answer at the end of the redirects. A busy host is asked once more."""
        redirects, may_retry = 0, self._settings.http_retries > 0
        while redirects <= self._limits.max_redirects:
            addresses, host = guard.admit(url, deadline), self._host(url)
            if host.paused_for > self._limits.longest_wait:
                raise SourceUnavailableError(f"{url.host} is busy, and asked for a pause; try again later")
            with host.turn(interval_for(url), deadline), self._connector.get(url, addresses, deadline) as answer:
                if answer.status in _REDIRECTS and "Location" in answer.headers:
                    url, redirects = _redirect_target(url, answer), redirects + 1
                    continue
                if answer.status in _BUSY:
                    host.pause(seconds_until(answer.headers.get("Retry-After", "0")) or self._settings.http_backoff)
                    if may_retry and host.paused_for < min(self._limits.longest_wait, deadline.remaining()):
                        may_retry = False
                        continue
                return take(url, answer)
        raise SourceUnavailableError(f"it redirects more than {self._limits.max_redirects} times")

    def _obey_robots(self, guard: Guard, deadline: Deadline, url: httpx.URL) -> float:
        """Raises if the page is forbidden. Returns the seconds to leave after asking for it."""
        address = url.copy_with(raw_path=b"/robots.txt")
        with self._lock:
            robots = self._robots[address]
        rules = robots.rules(lambda limit: self._follow(address, guard, limit, self._rules, lambda _: 0.0), deadline)
        if not rules.allow(url):
            raise SourceUnavailableError(f"the robots.txt of {url.host} forbids it; save the page and add the file")
        usual = 0.0 if is_listed(url, self._settings.private_hosts) else self._limits.interval
        return max(usual, min(rules.crawl_delay, self._limits.longest_wait))

    def _rules(self, url: httpx.URL, answer: Answer) -> Rules:
        """A missing or refused robots.txt allows everything; one that fails forbids everything."""
        if httpx.codes.is_success(answer.status):
            return Rules(pieces_of(answer, self._limits))
        if answer.status in _BUSY or httpx.codes.is_server_error(answer.status):
            raise SourceUnavailableError(f"{url.host} answered {_status(answer)} for its robots.txt; try again later")
        return Rules()

    def _download(self, url: httpx.URL, answer: Answer) -> Download:
        if answer.status not in (httpx.codes.OK, httpx.codes.NON_AUTHORITATIVE_INFORMATION):
            raise SourceUnavailableError(f"{url.host} answered {_status(answer)}")
        return Download(str(url), b"".join(pieces_of(answer, self._limits)), answer.headers.get("Content-Type", ""))

    def _host(self, url: httpx.URL) -> Host:
        with self._lock:
            return self._hosts[host_of(url)]

    @cached_property
    def _connector(self) -> Connector:
        headers = {"User-Agent": USER_AGENT, "Accept": _ACCEPT, "Accept-Encoding": "gzip"}
        return Connector(headers, self._settings.http_timeout, httpx.create_ssl_context())


def _redirect_target(url: httpx.URL, answer: Answer) -> httpx.URL:
    try:
        return parse_address(answer.headers.get_list("Location")[0], url)
    except SourceUnavailableError as error:
        raise SourceUnavailableError(f"its redirect was refused: {error}") from error


def _status(answer: Answer) -> str:
    return f"HTTP {answer.status} {httpx.codes.get_reason_phrase(answer.status)}".strip()
