"""The lease that keeps two workers from paying for one finding."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import uuid4

from assay.errors import StoreError
from assay.progress import log
from assay.store.findings import FindingStore

POLL_SECONDS = 0.2
RENEWALS_PER_TERM = 4


@contextmanager
def leased(findings: FindingStore, finding_id: str, seconds: float) -> Iterator[str | None]:
    """Waits for the finding, and yields the lease's owner; or None, once someone else has stamped it."""
    owner = uuid4().hex
    while not findings.lease(finding_id, owner, seconds):
        if findings.get(finding_id).attempted:
            yield None
            return
        time.sleep(POLL_SECONDS)

    finished = threading.Event()

    def keep_renewing() -> None:
        while not finished.wait(seconds / RENEWALS_PER_TERM):
            try:
                findings.lease(finding_id, owner, seconds)
            except StoreError as error:  # Safe to go on: the commit checks the lease.
                log.warning("Could not renew the lease on %s: %s", finding_id, error)

    renewer = threading.Thread(target=keep_renewing, daemon=True, name="assay-lease")
    renewer.start()
    try:
        yield owner
    finally:
        finished.set()
        renewer.join()
        findings.give_up_lease(finding_id, owner)
