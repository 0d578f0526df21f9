"""PostgreSQL and a Chroma server, without Prefect."""

import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import text

from assay.library.library import snapshot_of
from assay.schemas.base import now
from assay.schemas.sources import DEFAULT_COLLECTION, Block, Document
from assay.settings import Settings
from assay.sources import pacing
from assay.store.passages import Scope
from assay.tasks.workspace import Workspace
from tests.scale import servers
from tests.support.notes import BREAD, KELP, KELP_RESULT
from tests.support.records import work

pytestmark = pytest.mark.scale

LIBRARY = Scope(DEFAULT_COLLECTION)
DOCTOR = ("doctor", "--sources", "library", "--json")


@pytest.fixture(scope="module")
def chroma(tmp_path_factory):
    with servers.chroma(tmp_path_factory.mktemp("chroma")) as url:
        yield url


@pytest.fixture(autouse=True)
def _on_servers(on_postgresql, chroma, monkeypatch):
    monkeypatch.setenv("ASSAY_CHROMA_URL", chroma)
    monkeypatch.delenv("PREFECT_API_URL")


def statuses(outcome, status=0):
    return {check["name"]: check["status"] for check in outcome.json(status)["checks"]}


def test_a_search_does_not_wait_for_another_workers_use_of_the_index(space, add_notes):
    add_notes(kelp=KELP)
    with ThreadPoolExecutor(1) as pool:
        revision = space.store.sources.revision(DEFAULT_COLLECTION)
        with space.library._vectors._open(DEFAULT_COLLECTION, revision):
            [found] = pool.submit(Workspace(Settings()).library.search, "seaweed", LIBRARY, 1).result(timeout=60)
    assert found.text == KELP_RESULT


def test_workers_that_add_and_search_at_once_each_find_their_own(assay):
    def add_and_find(number):
        library, found = Workspace(Settings()).library, []
        for name in (f"{number}a", "shared", f"{number}b"):
            document = Document(work=work(name), blocks=[Block(text=f"Kelp grew well in the bay called {name}.")])
            library.add(snapshot_of(document), DEFAULT_COLLECTION)
            # No keyword matches, so this is Chroma's answer.
            found += library.search("seaweed", Scope(DEFAULT_COLLECTION, (document.work.source_id,)), 1)
        return len(found)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(add_and_find, range(4), timeout=120)) == [3] * 4
    assert set(statuses(assay(*DOCTOR)).values()) == {"ok"}


def test_a_worker_whose_clock_runs_ahead_still_waits_its_turn(space, monkeypatch):
    with pacing.turn(space.store.database, "arxiv", 0.3):
        started = time.monotonic()
    monkeypatch.setattr(pacing, "now", lambda: now() + timedelta(minutes=1))
    with pacing.turn(space.store.database, "arxiv", 0.3):
        assert time.monotonic() - started >= 0.3


def test_a_silent_chroma_server_gets_one_line(assay, add_notes, monkeypatch):
    add_notes(kelp=KELP)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("ASSAY_CHROMA_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")
        monkeypatch.setenv("ASSAY_HTTP_TIMEOUT", "0.2")
        outcome = assay("search", "kelp")
        assert (outcome.status, len(outcome.err.splitlines())) == (1, 1)
        assert "Cannot reach Chroma" in outcome.err
        assert statuses(assay(*DOCTOR), 1)["vector index"] == "problem"


def test_the_doctor_mends_the_servers_index_and_sees_a_lost_guard(assay, space, add_notes, on_postgresql):
    add_notes(kelp=KELP, bread=BREAD)
    with space.library._vectors._open(DEFAULT_COLLECTION, space.store.sources.revision(DEFAULT_COLLECTION)) as index:
        index.delete(ids=space.library.passages.keys(LIBRARY))
    outcome = assay(*DOCTOR)
    assert statuses(outcome)["vector index"] == "repaired"
    assert space.store.database.url.password not in outcome.out
    assert space.library.search("seaweed", LIBRARY, 1)[0].text == KELP_RESULT

    with space.store.database.write() as connection:
        connection.execute(text("DROP TRIGGER verdict_is_final ON findings"))
    assert statuses(assay(*DOCTOR), 1)["schema"] == "problem"


def test_a_dump_restores_the_library(assay, add_notes, on_postgresql, postgresql_server, tmp_path, monkeypatch):
    """The steps of docs/maintenance.md."""
    programs, dump = servers.postgresql_programs(), tmp_path / "assay.dump"
    add_notes(kelp=KELP)
    subprocess.run([programs / "pg_dump", "--format=custom", f"--file={dump}", on_postgresql], check=True)
    add_notes(bread=BREAD)
    with servers.database(postgresql_server) as restored:
        options = ["--no-owner", "--single-transaction", f"--dbname={restored}"]
        subprocess.run([programs / "pg_restore", *options, dump], check=True)
        monkeypatch.setenv("ASSAY_DATABASE_URL", restored)
        assert statuses(assay(*DOCTOR))["vector index"] == "repaired"
        assert [found["text"] for found in assay("search", "seaweed", "--json").json()] == [KELP_RESULT]
