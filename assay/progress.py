"""Progress on long steps, as lines in the `assay` log."""

import logging
import time

log = logging.getLogger("assay")

SECONDS_BETWEEN_LINES = 3.0


class Progress:
    """Counts work done, and reports it with an estimate whenever the step has been silent for a while."""

    def __init__(self, label: str, total: int) -> None:
        self._label = label
        self._total = total
        self._done = 0
        self._started = self._reported = time.monotonic()

    def advance(self, count: int = 1) -> None:
        self._done += count
        now = time.monotonic()
        if 0 < self._done < self._total and now - self._reported >= SECONDS_BETWEEN_LINES:
            self._reported = now
            left = (now - self._started) / self._done * (self._total - self._done)
            log.info("%s: %d of %d, about %s left", self._label, self._done, self._total, _duration(left))


def _duration(seconds: float) -> str:
    return f"{max(seconds, 1):.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"
