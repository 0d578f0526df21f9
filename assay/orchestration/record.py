"""The address of the server that `assay up` runs for a home.

The file counts only while its writer holds a lock on it, so one that a killed process left behind is ignored.
"""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_NAME = "address"


def recorded_address(prefect_home: Path) -> str | None:
    try:
        with (prefect_home / _NAME).open(encoding="utf-8") as record:
            try:
                fcntl.flock(record, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return record.read() or None
    except (FileNotFoundError, NotADirectoryError):
        pass
    return None


@contextmanager
def recording(prefect_home: Path, address: str) -> Iterator[None]:
    with (prefect_home / _NAME).open("w", encoding="utf-8") as record:
        fcntl.flock(record, fcntl.LOCK_EX)
        record.write(address)
        record.flush()
        yield
