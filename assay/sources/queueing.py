"""For services that want one request at a time."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from assay.errors import SourceUnavailableError
from assay.sources.http import Deadline

# A quicker failure may be one request's bad luck, and costs the next one little to find out.
_COSTLY_SHARE = 0.2


class Queue:
    """Threads go one by one. When the service wastes one's time, those behind it fail too, without a wait each."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last_outage: SourceUnavailableError | None = None

    @contextmanager
    def place(self, deadline: Deadline) -> Iterator[None]:
        joined, known_outage = time.monotonic(), self._last_outage
        with self._lock:
            if self._last_outage is not known_outage:
                raise SourceUnavailableError(str(self._last_outage))
            started = time.monotonic()
            deadline.postpone(started - joined)
            try:
                yield
            except SourceUnavailableError as error:
                if time.monotonic() - started > deadline.seconds * _COSTLY_SHARE:
                    self._last_outage = error
                raise
