import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import pairwise

import pytest

from assay.settings import Settings
from assay.tasks.workspace import workspace

INTERVAL = 0.2
# It starts asking when its input closes, so that the processes overlap however long they take to load.
ASKER = """
import sys
from assay.settings import Settings
from assay.sources.arxiv.source import ArxivSource
from assay.store import Store

source = ArxivSource(Settings(), Store(Settings()).database)
print(flush=True)
sys.stdin.read()
for _ in range(3):
    source.probe()
"""


@pytest.fixture(autouse=True)
def short_interval(monkeypatch):
    monkeypatch.setenv("ASSAY_ARXIV_INTERVAL", str(INTERVAL))


def pauses(arxiv):
    return [later.time - earlier.time for earlier, later in pairwise(arxiv.requests)]


def test_the_default_is_arxivs_three_seconds(monkeypatch):
    monkeypatch.delenv("ASSAY_ARXIV_INTERVAL")
    assert Settings().arxiv_interval == 3


def test_threads_keep_the_interval_through_retries(arxiv):
    source = workspace().arxiv
    arxiv.script("/", 429)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: source.probe(), range(4)))
    assert len(arxiv.requests) == 5
    assert min(pauses(arxiv)) >= INTERVAL


def test_processes_keep_the_interval(arxiv):
    with ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        askers = [stack.enter_context(subprocess.Popen([sys.executable, "-c", ASKER], **pipes)) for _ in range(2)]
        for asker in askers:
            asker.stdout.readline()
        for asker in askers:
            asker.stdin.close()
    assert len(arxiv.requests) == 6
    assert min(pauses(arxiv)) >= INTERVAL


def test_a_repeated_search_is_answered_from_the_cache(arxiv):
    arxiv.add("2101.00001", "Kelp", "It grows.")
    first, second = (workspace().arxiv.search("kelp", 5) for _ in range(2))
    assert first == second
    assert (len(first.candidates), len(arxiv.requests)) == (1, 1)
