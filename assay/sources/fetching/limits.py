"""The most that one fetch may cost us, and the most that we ask of one host."""

import time
from dataclasses import dataclass

from assay.errors import SourceUnavailableError
from assay.library.extraction.limits import MAX_MARKUP_BYTES, MEGABYTE


@dataclass(frozen=True, kw_only=True)
class Limits:
    max_bytes: int = 64 * MEGABYTE
    max_inflated_bytes: int = MAX_MARKUP_BYTES
    max_redirects: int = 8
    requests_at_once: int = 2
    interval: float = 0.5
    longest_wait: float = 5.0  # For a Crawl-delay, and before asking a busy host again


class TooSlowError(SourceUnavailableError):
    """A host used up the time that it was given."""


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._end = time.monotonic() + seconds

    def remaining(self) -> float:
        """Always more than nothing: raises once the time is up."""
        if (seconds := self._end - time.monotonic()) <= 0:
            raise self.missed()
        return seconds

    def missed(self) -> TooSlowError:
        return TooSlowError(f"no complete answer within {self._seconds:g} s; ASSAY_HTTP_TIMEOUT allows more")
