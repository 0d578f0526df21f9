"""Tells a run that is under way from one whose process has gone. Both are `partial` in the store."""

import contextvars
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Literal

from assay.errors import StoreError
from assay.progress import log
from assay.schemas.base import Record, now
from assay.schemas.runs import RunSummary
from assay.store import Store
from assay.store.memos import Memos

BEAT_SECONDS = 20
SILENCE = timedelta(seconds=90)
_KEY = "pulse"

Activity = Literal["running", "interrupted", "ended"]


class _Pulse(Record):
    activity: Activity
    at: datetime


@contextmanager
def beating(beat: Callable[[], object]) -> Iterator[None]:
    """Calls `beat` now, and again and again from a thread until the block ends."""
    finished = threading.Event()

    def keep_beating() -> None:
        while not finished.wait(BEAT_SECONDS):
            beat()

    beat()
    thread = threading.Thread(
        target=contextvars.copy_context().run, args=(keep_beating,), daemon=True, name="assay-pulse"
    )
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()


@contextmanager
def showing_life(store: Store, run_id: str) -> Iterator[None]:
    def record(doing: Activity) -> None:
        try:
            Memos(store.database, run_id).put(_KEY, _Pulse(activity=doing, at=now()))
        except StoreError as error:  # Safe to go on: it only describes the run.
            log.warning("Could not record that the run %s is %s: %s", run_id, doing, error)

    outcome: Activity = "interrupted"
    try:
        with beating(lambda: record("running")):
            yield
        outcome = "ended"
    finally:
        record(outcome)


def activity(store: Store, run: RunSummary) -> Activity:
    pulse = Memos(store.database, run.trace_id).get(_KEY, _Pulse) if run.status == "partial" else None
    if pulse is None or pulse.activity == "ended":
        return "ended"
    return pulse.activity if now() - pulse.at < SILENCE else "interrupted"


def why_no_result(store: Store, run: RunSummary) -> str:
    if activity(store, run) == "running":
        return f"The run {run.trace_id} is still running. Ask for it again later."
    cause = f"failed: {run.error}" if run.error else "is unfinished."
    return f"The run {cause} Finish it with `assay resume {run.trace_id}`."


def described_status(store: Store, run: RunSummary) -> str:
    """The status, with `(running)` or `(interrupted)` where a partial run has not come to its end."""
    doing = activity(store, run)
    return run.status if doing == "ended" else f"{run.status} ({doing})"
