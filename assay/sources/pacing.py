"""One request at a time to a service, at an interval, over every thread, process and machine that shares the store."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from sqlalchemy import func, select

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
            time.sleep(min(interval, max(0, interval - (_clock(database) - last.at).total_seconds())))
        requests.put(service, _LastRequest(at=_clock(database)))  # In case this process dies during the request.
        try:
            yield
        finally:
            requests.put(service, _LastRequest(at=_clock(database)))


def _clock(database: Database) -> datetime:
    """The server's, since a machine whose own clock runs ahead would think that it had waited."""
    if database.is_sqlite:
        return now()
    with database.read() as connection:
        moment: datetime = connection.execute(select(func.clock_timestamp())).scalar_one()
    return moment.astimezone(UTC)
