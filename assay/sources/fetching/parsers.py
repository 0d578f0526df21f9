"""Parser processes that stay while pages keep coming, since starting one costs more than reading a page."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from assay.library.extraction import Extractor

_WORKERS = 3
_IDLE_SECONDS = 3.0


class Parsers:
    def __init__(self, time_limit: float) -> None:
        self._time_limit = time_limit
        self._lock = threading.Lock()
        self._stack = ExitStack()
        self._extractor: Extractor | None = None
        self._borrowers = 0
        self._closer: threading.Timer | None = None

    @contextmanager
    def borrow(self) -> Iterator[Extractor]:
        with self._lock:
            self._borrowers += 1
            extractor = self._extractor or self._stack.enter_context(Extractor(_WORKERS, self._time_limit))
            self._extractor = extractor
        try:
            yield extractor
        except KeyboardInterrupt as interrupt:
            with self._lock:  # Told of the interrupt, the extractor kills its workers and does not wait for them.
                self._extractor = None
                self._stack.__exit__(KeyboardInterrupt, interrupt, None)
            raise
        finally:
            with self._lock:
                self._borrowers -= 1
                self._close_later()

    def close_if_idle(self) -> None:
        with self._lock:
            if not self._borrowers:
                self._extractor = None
                self._stack.close()

    def _close_later(self) -> None:
        if self._closer:
            self._closer.cancel()
        self._closer = threading.Timer(_IDLE_SECONDS, self.close_if_idle)
        self._closer.daemon = True  # Workers end with this process anyway.
        self._closer.start()
