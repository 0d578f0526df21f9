"""Keeps the requests to one host few, and apart, over all threads."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from assay.errors import SourceUnavailableError
from assay.sources.fetching.limits import Deadline

_LONGEST_PAUSE = 300.0


class Host:
    def __init__(self, requests_at_once: int) -> None:
        self._slots = threading.Semaphore(requests_at_once)
        self._lock = threading.Lock()
        self._next_start = 0.0
        self._paused_until = 0.0

    @contextmanager
    def turn(self, interval: float, deadline: Deadline) -> Iterator[None]:
        """Waits for a free slot and for the time to start. The next request starts `interval` seconds later."""
        if not self._slots.acquire(timeout=deadline.remaining()):
            raise _no_turn()
        try:
            while wait := self._try_to_start(interval):
                if wait >= deadline.remaining():
                    raise _no_turn()
                time.sleep(wait)
            yield
        finally:
            self._slots.release()

    def pause(self, seconds: float) -> None:
        with self._lock:
            self._paused_until = max(self._paused_until, time.monotonic() + min(seconds, _LONGEST_PAUSE))

    @property
    def paused_for(self) -> float:
        return max(0.0, self._paused_until - time.monotonic())

    def _try_to_start(self, interval: float) -> float:
        """The seconds still to wait, or 0 if the turn is taken."""
        with self._lock:
            now = time.monotonic()
            wait = max(0.0, self._next_start - now, self._paused_until - now)
            if not wait:
                self._next_start = now + interval
            return wait


def _no_turn() -> SourceUnavailableError:
    return SourceUnavailableError("too many requests are waiting for this host; try again later")
