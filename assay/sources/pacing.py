"""One request at a time to a service, at an interval, over every thread, process and machine that shares the store."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from assay.schemas.base import Record, now
from assay.store.database import Database
from assay.store.memos import Memos


class _LastRequest(Record):
    at: datetime


@contextmanager
def turn(database: Database, service: str, interval: float) -> Iterator[None]:
    requests = Memos(database, "pacing")
    with database.exclusive(f"pacing-{service}"):
        if last := requests.get(service, _LastRequest):
            time.sleep(min(interval, max(0, interval - (now() - last.at).total_seconds())))
        requests.put(service, _LastRequest(at=now()))  # In case this process dies during the request.
        try:
            yield
        finally:
            requests.put(service, _LastRequest(at=now()))
