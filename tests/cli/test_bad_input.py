"""Bad input gets one line that names the cause, exit status 2, and changes nothing."""

import pytest
from sqlalchemy import select

from assay.library.library import snapshot_of
from assay.schemas.sources import DEFAULT_COLLECTION
from assay.store.tables import metadata
from tests.support.notes import KELP, KELP_RESULT, QUESTION, TRUE_CLAIM
from tests.support.records import document

FILES = {
    "kelp.md": KELP,
    "empty.txt": "",
    "photos/reef.png": "not text",
    "headless.csv": "id,text\n1,Kelp grows.\n",
    "ragged.csv": "claim\nKelp grows, they say.\n",
    "broken.jsonl": '{"claim": "Kelp grows."}\n{"claim": \n',
    "nameless.jsonl": '{"text": "Kelp grows."}\n',
    "long.txt": "Kelp grows.\n" + "k" * 2001,
}


def contents(space):
    with space.store.database.read() as connection:
        return {name: connection.execute(select(table)).all() for name, table in metadata.tables.items()}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (("ask", "  "), "is empty"),
        (("ask", "k" * 2001), "2,000"),
        (("ask", "", "--from", "kelp.md"), "is empty"),
        (("ask", "does", "kelp", "grow"), "quotes"),
        (("ask", QUESTION, "--from", "missing"), "missing does not exist"),
        (("ask", QUESTION, "--from", "kelp.md", "--sources", "arxiv"), "must include library"),
        (("ask", QUESTION, "--sources", "attic"), "--sources"),
        (("ask", QUESTION, "--sources", ""), "--sources"),
        (("ask", QUESTION, "--budget", 999), "--budget"),
        (("ask", QUESTION, "--query-budget", 11), "--query-budget"),
        (("ask", QUESTION, "--only", "nobody"), "nobody"),
        (("check",), "either a claim or --file"),
        (("check", TRUE_CLAIM, "--file", "long.txt"), "either a claim or --file"),
        (("check", "--file", "missing"), "missing"),
        (("check", "--file", "empty.txt"), "empty.txt"),
        (("check", "--file", "headless.csv"), 'no header row with "claim"'),
        (("check", "--file", "ragged.csv"), "row 2"),
        (("check", "--file", "broken.jsonl"), "line 2 is not JSON"),
        (("check", "--file", "nameless.jsonl"), 'no "claim" field'),
        (("check", "--file", "long.txt"), "line 2"),
        (("add", "kelp.md", "missing"), "missing does not exist"),
        (("add", "photos"), "1 of other types"),
        (("add", "empty.txt"), "empty.txt"),
        (("add", "kelp.md", "--collection", ".fetched"), "cannot name a collection"),
        (("info", "nobody"), "assay list"),
        (("remove", "nobody"), "assay list"),
        (("remove", "nobody", "--purge"), "assay list"),
        (("remove", "reed", "--purge", "--collection", "other"), "assay list"),
        (("search", ""), "is empty"),
        (("arxiv", "add", "2101.00001", "kelp"), "kelp"),
        (("arxiv", "add", "2101.99999"), "no paper 2101.99999"),
        (("arxiv", "info", "2101.99999"), "assay list"),
        (("arxiv", "list", "--collection", ".fetched"), "cannot name a collection"),
        (("falsify", "nobody"), "assay runs"),
        (("resume", "nobody"), "assay runs"),
        (("replay", "%"), "assay runs"),
    ],
    ids=lambda value: " ".join(map(str, value))[:50] if isinstance(value, tuple) else "",
)
def test_bad_input_is_refused(assay, space, tmp_path, monkeypatch, command, cause):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    space.library.add(snapshot_of(document("reed", KELP_RESULT)), DEFAULT_COLLECTION)
    before = contents(space)
    assert cause in assay(*command).refusal()
    # The time of the last request to arXiv is kept, whatever its answer.
    assert contents(space) | {"memos": []} == before


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ASSAY_SOURCES", "attic"),
        ("ASSAY_ARXIV_INTERVAL", "soon"),
        ("ASSAY_DATABASE_URL", "kelp"),
        ("ASSAY_DATABASE_URL", "mysql:///assay"),
        ("ASSAY_DATABASE_URL", "sqlite://"),
    ],
)
def test_a_bad_setting_is_named(assay, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert name in assay("list").refusal()


@pytest.mark.parametrize("text", ["sources = [", "gate_workers = 0", "no_such_setting = 1"])
def test_a_bad_configuration_file_is_named(assay, home, text):
    (home / "config.toml").write_text(text)
    assert "config.toml" in assay("list").refusal()
