import json
import sqlite3
from contextlib import closing

import pytest

from tests.support.cli import in_subprocess
from tests.support.notes import FALSE_CLAIM, KELP, TRUE_CLAIM

TAMPERING = {
    "UPDATE snapshots SET text = replace(text, 'Results', 'Rumours')": "no longer has its SHA-256",
    "UPDATE findings SET record = replace(record, 'We find that cold', 'We find that warm')": "is not at its place",
    """UPDATE findings SET record = replace(record, '"outcome":"ran"', '"outcome":"failed"')""": "did not run",
    """UPDATE findings SET record = replace(record, '"stance":"contradicts"', '"stance":"narrows"')""": "give weakened",
    """UPDATE findings SET record = replace(record, 'Level":"user_stated"', 'Level":"verified"')""": "its trust is",
    "UPDATE findings SET status = 'active'": "give quarantined",
    "UPDATE findings SET verdict = 'survived'": "differs from its record",
    "UPDATE findings SET record = '{}'": "not valid",
    "DELETE FROM events WHERE action = 'gate_run'": "one gate_run event",
    """UPDATE runs SET result = replace(result, '"raw_excerpt":"We', '"raw_excerpt":"They')""": "Citation [1]",
    """UPDATE runs SET result = replace(result, '"answer":"Cold', '"answer":"Warm')""": "differs from its statements",
    """UPDATE runs SET result = replace(result, 'finding","text":"Cold', 'finding","text":"Warm')""": "is no finding",
}


@pytest.fixture
def checked(assay, add_notes, tmp_path):
    """The kelp note's id, and that of a run in which one claim survived and one was falsified."""
    works = add_notes(kelp=KELP)
    (tmp_path / "claims.txt").write_text(f"{TRUE_CLAIM}\n{FALSE_CLAIM}")
    findings = assay("check", "--file", tmp_path / "claims.txt", "--sources", "library", "--json").json_lines()
    return works["kelp"].source_id, findings[0]["extensions"]["assay"]["trace_id"]


def test_an_audit_outlasts_removal_but_not_a_purge_and_loads_no_model(assay, checked):
    source_id, run_id = checked
    assay("remove", source_id)
    outcome = in_subprocess("audit", run_id, "--json", python_options=("-X", "importtime"))
    assert (outcome.json()["verdicts_checked"], outcome.json()["quotes_checked"]) == (2, 2)
    assert not any(heavy in outcome.err for heavy in ("onnxruntime", "torch", "httpx", "prefect"))

    assay("remove", source_id, "--purge")
    assert assay("audit", run_id, "--json").json(1)["problems"] == [
        f"The stored text of {source_id} is gone, so its quotes cannot be checked."
    ]


def test_an_audit_names_each_kind_of_tampering(assay, checked, home):
    with closing(sqlite3.connect(home / "assay.db", isolation_level=None)) as database:
        database.execute("DROP TRIGGER verdict_is_final")
        with closing(sqlite3.connect(":memory:")) as untouched:
            database.backup(untouched)
            for statement, named in TAMPERING.items():
                database.execute(statement)
                outcome = assay("audit", checked[1])
                assert (outcome.status, named in outcome.out) == (1, True), (statement, outcome)
                untouched.backup(database)
    assert assay("audit", checked[1]).status == 0


def test_an_edited_result_file_fails_the_audit(assay, checked, home):
    path = home / "traces" / f"{checked[1]}.result.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"answer": "All is well."}))
    assert "differs from the stored result" in assay("audit", checked[1], "--json").json(1)["problems"][0]
