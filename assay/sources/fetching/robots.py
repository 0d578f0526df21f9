"""What a site's robots.txt allows, by RFC 9309."""

import threading
import time
from collections.abc import Callable, Iterable

import httpx
from protego import Protego

from assay.errors import SourceUnavailableError
from assay.sources.fetching.limits import Deadline, TooSlowError

AGENT = "Assay"
_MAX_BYTES = 500 * 1024
_RULES_SECONDS = 24 * 3600
_SILENCE_SECONDS = 60


class Rules:
    def __init__(self, pieces: Iterable[bytes] = ()) -> None:
        """Reads as much as the RFC asks for. Without any text, everything is allowed."""
        text = bytearray()
        for piece in pieces:
            text += piece
            if len(text) > _MAX_BYTES:
                del text[text.rfind(b"\n", 0, _MAX_BYTES) + 1 :]
                break
        self._parsed = Protego.parse(text.decode("utf-8-sig", errors="replace"))

    def allow(self, url: httpx.URL) -> bool:
        return self._parsed.can_fetch(str(url), AGENT)

    @property
    def crawl_delay(self) -> float:
        return self._parsed.crawl_delay(AGENT) or 0.0


class RobotsFile:
    """One site's rules, loaded by one thread for all. It is a site's first request, so a dead site is found here."""

    def __init__(self, seconds_to_load: float) -> None:
        self._seconds_to_load = seconds_to_load
        self._lock = threading.Lock()
        self._known: Rules | str = Rules()
        self._expires = float("-inf")

    def rules(self, load: Callable[[Deadline], Rules], deadline: Deadline) -> Rules:
        if not self._lock.acquire(timeout=deadline.remaining()):
            raise deadline.missed()
        try:
            if time.monotonic() >= self._expires:
                self._refresh(load, deadline)
            if isinstance(self._known, str):
                raise SourceUnavailableError(self._known)
            return self._known
        finally:
            self._lock.release()

    def _refresh(self, load: Callable[[Deadline], Rules], deadline: Deadline) -> None:
        """Only a slow failure is remembered, and only if the site had its full time. Others are cheap to repeat."""
        has_full_time = deadline.remaining() > self._seconds_to_load
        try:
            self._known, lifetime = load(Deadline(self._seconds_to_load) if has_full_time else deadline), _RULES_SECONDS
        except TooSlowError as error:
            self._known, lifetime = str(error), _SILENCE_SECONDS if has_full_time else 0
        self._expires = time.monotonic() + lifetime
