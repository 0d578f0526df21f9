import resource
import shutil
import signal
from contextlib import contextmanager
from types import SimpleNamespace

from tests.support.notes import KELP, note


@contextmanager
def no_room(monkeypatch):
    """No file may grow past a few pages, which the database meets as it would a full disk."""
    before, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        signal.signal(signal.SIGXFSZ, handler)


def test_a_full_disk_is_named_and_nothing_is_lost(assay, add_notes, tmp_path, monkeypatch):
    add_notes(kelp=KELP)
    (path := tmp_path / "log.md").write_text(note("Tank log", "Tom Weir", "The tank was drained and refilled."))
    with no_room(monkeypatch):
        outcome = assay("add", path)
    assert (outcome.status, "is full. Free some space" in outcome.err) == (1, True)
    assert len(assay("list", "--json").json()) == 1
    assert assay("add", path).status == 0
    assert len(assay("list", "--json").json()) == 2
