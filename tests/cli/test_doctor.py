import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from assay.inference.loading import export_folder
from assay.orchestration import doctor_index, doctor_models
from assay.schemas.sources import DEFAULT_COLLECTION
from assay.settings import Settings
from assay.store.passages import Scope
from tests.support.anthropic_server import AnthropicServer, fails
from tests.support.http_server import HTML_PAGE, LoopbackServer, Response
from tests.support.notes import BREAD, KELP, KELP_RESULT, RIVAL
from tests.support.web_servers import TavilyServer

LIBRARY = Scope(DEFAULT_COLLECTION)
LOCAL = ("--sources", "library")


class AnthropicWithModels(AnthropicServer):
    def respond(self, request):
        model = request.path.removeprefix("/v1/models/")
        if (key := request.headers.get("Authorization")) != f"Bearer {self.key}":
            return fails(401, f"invalid key: {key}")
        return Response.json({"type": "model", "id": model}) if model in self.models else fails(404, "No such model")


@pytest.fixture(autouse=True)
def _no_server(monkeypatch):
    monkeypatch.delenv("PREFECT_API_URL")


@pytest.fixture
def no_models(monkeypatch):
    monkeypatch.setattr(doctor_models, "checks", lambda *_, **__: [])


@pytest.fixture
def quick(no_models, monkeypatch):
    """Leaves out the two slow checks, which have tests of their own."""
    monkeypatch.setattr(doctor_index, "check", lambda *_: ("skipped", ""))


@pytest.fixture
def doctor(assay):
    def run(*arguments, status=0):
        outcome = assay("doctor", *arguments, "--json")
        assert outcome.status == status, outcome.out
        report = outcome.json(status)
        assert report["passed"] == (status == 0)
        return {check["name"]: f"{check['status']}: {check['detail']}" for check in report["checks"]}

    return run


@pytest.fixture
def anthropic(monkeypatch):
    with AnthropicWithModels() as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", server.key)
        yield server


@pytest.fixture
def tavily(monkeypatch):
    with TavilyServer() as server:
        monkeypatch.setenv("ASSAY_TAVILY_URL", server.url)
        monkeypatch.setenv("ASSAY_TAVILY_API_KEY", server.KEY)
        yield server


def execute(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def nearest(space):
    """No keyword matches, so this is Chroma's answer."""
    return [passage.text for passage in space.library.search("seaweed", LIBRARY, 1)]


def test_a_sound_installation_passes_in_a_line_a_check_and_sends_nothing(assay, add_notes, arxiv, anthropic, tavily):
    add_notes(kelp=KELP)
    outcome = assay("doctor", *LOCAL)
    assert outcome.status == 0, outcome.out
    assert [line.split()[0] for line in outcome.out.splitlines()] == ["ok"] * 12 + ["skipped"] * 2
    assert arxiv.requests == anthropic.requests == tavily.requests == []


def test_missing_and_damaged_models_are_named_and_not_downloaded(doctor, tmp_path, monkeypatch):
    monkeypatch.setattr(doctor_index, "check", lambda *_: ("skipped", ""))
    monkeypatch.setattr("assay.inference.hub._download", lambda name: pytest.fail(f"{name} was downloaded"))
    settings = Settings()
    damaged = export_folder("embed", settings.embedding_model, tmp_path)
    damaged.mkdir()
    (damaged / "card.json").write_text("{")
    monkeypatch.setenv("ASSAY_MODEL_CACHE", str(tmp_path))
    monkeypatch.setenv("ASSAY_RUNTIME", "onnx")
    monkeypatch.setenv("ASSAY_RERANKER_MODEL", "nobody/no-such-model")
    monkeypatch.setenv("ASSAY_READER_MODEL", str(tmp_path))
    checks = doctor(*LOCAL, status=1)
    assert f"Delete {damaged}" in checks["embedding model"]
    assert checks["reranker model"].startswith("problem: nobody/no-such-model is not on this machine")
    assert checks["reader model"].startswith("skipped")
    assert checks["database"].startswith("ok")
    assert list(tmp_path.iterdir()) == [damaged]


def test_download_sets_a_model_up(doctor, tmp_path, monkeypatch):
    monkeypatch.setattr(doctor_index, "check", lambda *_: ("skipped", ""))
    monkeypatch.setenv("ASSAY_RUNTIME", "onnx")
    ready = {folder.name: folder for folder in Settings().model_cache.iterdir()}
    # Converting takes minutes, so the usual cache's copy stands in for its result.
    monkeypatch.setattr("assay.inference.loading._export", lambda _, __, to: to.symlink_to(ready[to.name]))
    monkeypatch.setenv("ASSAY_MODEL_CACHE", str(tmp_path))
    checks = doctor(*LOCAL, "--download", "--engine", "claude", status=1)
    assert [line.partition(":")[0] for name, line in checks.items() if name.endswith(" model")] == ["repaired"] * 3
    assert "Set ANTHROPIC_API_KEY" in checks["Claude key"]


@pytest.mark.usefixtures("no_models")
def test_an_index_with_the_right_revision_and_the_wrong_contents_is_mended(doctor, space, add_notes):
    add_notes(kelp=KELP, bread=BREAD, rival=RIVAL)
    keys, expected = sorted(space.library.passages.keys(LIBRARY)), space.library.search("seaweed", LIBRARY, 5)
    with space.library._vectors._open(DEFAULT_COLLECTION, space.store.sources.revision(DEFAULT_COLLECTION)) as index:
        vector = np.ones(len(index.get(keys[0], include=["embeddings"])["embeddings"][0]))
        index.delete(ids=keys[:1])
        index.upsert(ids=[keys[1], "stray"], embeddings=[vector, vector])
    assert len(space.library.search("seaweed", LIBRARY, 5)) == 2
    assert "1 missing, 1 not in the database, 1 wrong" in doctor(*LOCAL)["vector index"]
    assert space.library.search("seaweed", LIBRARY, 5) == expected
    assert space.library.mend_index(DEFAULT_COLLECTION) == (3, 0, 0, 0)


@pytest.mark.usefixtures("no_models")
@pytest.mark.parametrize(
    "damage",
    [shutil.rmtree, lambda folder: (folder / "chroma.sqlite3").write_bytes(b"junk" * 2000)],
    ids=["deleted", "overwritten"],
)
def test_a_lost_index_is_rebuilt(doctor, space, add_notes, home, damage):
    add_notes(kelp=KELP)
    damage(home / "chroma")
    assert doctor(*LOCAL)["vector index"].startswith("repaired")
    assert nearest(space) == [KELP_RESULT]


@pytest.mark.usefixtures("quick")
def test_a_lost_keyword_index_is_rebuilt(doctor, space, add_notes, home):
    add_notes(kelp=KELP)
    execute(home / "assay.db", "INSERT INTO passage_words(passage_words) VALUES ('delete-all')")
    assert not space.library.passages.match(LIBRARY, ["kelp"], 1)
    assert doctor(*LOCAL)["keyword index"].startswith("repaired")
    assert space.library.passages.match(LIBRARY, ["kelp"], 1)


@pytest.mark.usefixtures("no_models")
@pytest.mark.parametrize(
    ("script", "check", "cause"),
    [
        ("UPDATE snapshots SET text = replace(text, 'cold', 'warm')", "integrity", "SHA-256"),
        ("DELETE FROM snapshots", "integrity", "rows of holdings refer to missing snapshots"),
        ("DROP TABLE memos", "database", "no such table: memos"),
        ("DROP TABLE ledger; DROP TRIGGER verdict_is_final", "schema", "verdict_is_final, ledger"),
        ("UPDATE alembic_version SET version_num = '9999'", "database", "newer Assay"),
    ],
)
def test_a_damaged_database_is_reported_and_the_index_is_left_alone(doctor, add_notes, home, script, check, cause):
    add_notes(kelp=KELP)
    execute(home / "assay.db", script)
    checks = doctor(*LOCAL, status=1)
    assert checks[check].startswith("problem")
    assert cause in checks[check]
    assert checks["vector index"].startswith("skipped")
    assert checks["Prefect server"].startswith("ok")


@pytest.mark.usefixtures("quick")
def test_a_file_that_is_no_database_is_kept(doctor, home):
    (home / "assay.db").write_bytes(junk := b"junk" * 2000)
    assert "Restore the database" in doctor(*LOCAL, status=1)["database"]
    assert (home / "assay.db").read_bytes() == junk


@pytest.mark.usefixtures("quick")
def test_a_home_that_cannot_be_written_is_reported(doctor, home, monkeypatch):
    (home / "file").touch()
    monkeypatch.setenv("ASSAY_HOME", str(home / "file" / "home"))
    assert "Set ASSAY_HOME" in doctor(*LOCAL, status=1)["home"]


@pytest.mark.usefixtures("no_models")
def test_a_backup_restores_the_library_as_it_was(doctor, assay, space, add_notes, home, tmp_path):
    """The steps of docs/maintenance.md."""
    add_notes(kelp=KELP)
    execute(home / "assay.db", f"VACUUM INTO '{tmp_path / 'backup.db'}'")
    add_notes(bread=BREAD)
    space.store.database.close()
    for file in filter(lambda path: path.is_file(), home.glob("assay.db*")):
        file.unlink()
    shutil.copy(tmp_path / "backup.db", home / "assay.db")
    assert "1 not in the database" in doctor(*LOCAL)["vector index"]
    assert [found["text"] for found in assay("search", "seaweed", "--json").json()] == [KELP_RESULT]


@pytest.mark.usefixtures("quick")
@pytest.mark.parametrize(
    ("reply", "status", "expected"),
    [(Response.json(5), 0, "Deployments: 5"), (401, 1, "refuses access"), (HTML_PAGE, 1, "not answer as Prefect")],
)
def test_the_named_server_is_asked(doctor, monkeypatch, reply, status, expected):
    with LoopbackServer() as server:
        server.always("/api/deployments/count", reply)
        monkeypatch.setenv("PREFECT_API_URL", f"{server.url}/api")
        assert expected in doctor(*LOCAL, status=status)["Prefect server"]


@pytest.mark.usefixtures("quick")
def test_it_goes_on_after_a_server_that_is_down(doctor, sandbox, monkeypatch):
    monkeypatch.setenv("PREFECT_API_URL", sandbox.nowhere.replace("//", "//ada:secret@"))
    checks = doctor("--sources", "arxiv", status=1)
    assert "does not answer" in checks["Prefect server"]
    assert "secret" not in checks["Prefect server"]
    assert checks["arXiv"] == "ok: It answers."


@pytest.mark.usefixtures("quick")
def test_a_sources_key_is_tried_for_nothing_and_never_shown(doctor, tavily, monkeypatch):
    monkeypatch.setenv("ASSAY_WIKIPEDIA_URL", "off")
    assert doctor("--sources", "web")["Tavily"] == "ok: It accepts the key."
    assert tavily.credits_spent == 0
    monkeypatch.setenv("ASSAY_TAVILY_API_KEY", "tvly-mistyped")
    checks = doctor("--sources", "web", status=1)
    assert "ASSAY_TAVILY_API_KEY" in checks["Tavily"]
    assert "mistyped" not in str(checks)


@pytest.mark.usefixtures("quick")
def test_claudes_key_and_models_are_tried_for_nothing_when_asked(doctor, anthropic, monkeypatch):
    claude, default = (*LOCAL, "--engine", "claude"), Settings().claude_model
    monkeypatch.setenv("ASSAY_FALSIFY_MODEL", "claude-kelp-1")
    checks = doctor(*claude, status=1)
    assert checks[default].startswith("ok")
    assert "Set ASSAY_FALSIFY_MODEL" in checks["claude-kelp-1"]
    assert [request.method for request in anthropic.requests] == ["GET"] * 2

    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ant-mistyped")
    checks = doctor(*claude, status=1)
    assert "rejected the key" in checks[default]
    assert "mistyped" not in str(checks)

    anthropic.always("/", HTML_PAGE)
    assert "other than its API's JSON" in doctor(*claude, status=1)[default]


def test_an_unknown_source_is_refused(assay):
    assert "library" in assay("doctor", "--sources", "libary").refusal()
