"""Worker processes: the same results as in-process, and failures that stay with their file."""

import os
import select
import signal
import subprocess
import sys

import pytest

from assay.errors import UnreadableFileError
from assay.library.extraction import Extractor, extract, pool
from tests.support.pdfs import make_pdf

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses signals and named pipes")

# The real worker, with a parser that misbehaves as the file's name tells it to.
FAULTY_WORKER = """
import os, time
from assay.library.extraction import extract, worker

def misbehave(data, name):
    print("noise", flush=True)
    if name == "crash":
        os._exit(1)
    if name == "bug":
        raise KeyError("font")
    if name.endswith("hang"):
        sign_of_life = open(name, "w")
        print("started", file=sign_of_life, flush=True)
        time.sleep(60)
    return extract(b"It rained.", "note.txt")

worker.extract = misbehave
worker.serve()
"""
HANGING_SCRIPT = f"""
import sys
from assay.library.extraction import Extractor, pool

pool.WORKER_COMMAND = (sys.executable, "-c", {FAULTY_WORKER!r})
try:
    with Extractor() as extractor:
        extractor.submit(b"%PDF-", sys.argv[1]).result()
except KeyboardInterrupt:
    sys.exit(130)
"""


def test_eight_pdfs_at_once_give_the_same_as_one_by_one():
    files = [make_pdf([f"Plot {number} yielded more."], title=f"Plot {number}") for number in range(8)]
    with Extractor(workers=2) as extractor:
        futures = [extractor.submit(data, "plot.pdf") for data in files]
        refused = extractor.submit(b"%PDF-1.7", "cut.pdf")
    assert [future.result() for future in futures] == [extract(data, "plot.pdf") for data in files]
    with pytest.raises(UnreadableFileError, match="truncated"):
        refused.result()


def test_text_needs_no_worker(monkeypatch):
    monkeypatch.setattr(pool, "WORKER_COMMAND", ("no-such-program",))
    with Extractor() as extractor:
        assert extractor.submit(b"It rained.", "note.txt").result().documents[0].work.title == "note"


@pytest.mark.parametrize(("fault", "cause"), [("crash", "crashed"), ("bug", "KeyError"), ("hang", "longer than 3 s")])
def test_a_fault_fails_only_its_own_file(fault, cause, monkeypatch, tmp_path, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pool, "WORKER_COMMAND", (sys.executable, "-c", FAULTY_WORKER))
    with Extractor(time_limit=3) as extractor:
        failed, after = extractor.submit(b"%PDF-", fault), extractor.submit(b"%PDF-", "fine")
    with pytest.raises(UnreadableFileError, match=cause):
        failed.result()
    assert after.result().documents[0].blocks[0].text == "It rained."
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("ending", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_a_busy_worker_ends_quietly_with_an_unguarded_script(ending, status, tmp_path):
    script, pipe = tmp_path / "script.py", tmp_path / "hang"
    script.write_text(f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n{HANGING_SCRIPT}")
    os.mkfifo(pipe)
    with (
        os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as sign_of_life,
        subprocess.Popen([sys.executable, script, pipe], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as parent,
    ):
        assert select.select([sign_of_life], [], [], 20)[0]
        assert sign_of_life.read(100) == b"started\n"
        parent.send_signal(signal.Signals[ending])
        assert parent.communicate(timeout=10) == (b"", b"")
        assert parent.returncode == status
        assert select.select([sign_of_life], [], [], 10)[0]
        assert sign_of_life.read(100) == b""  # The pipe closes only when the worker is gone
