"""The home of each released version opens whole, and that of a newer version is left alone."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from assay.settings import load_settings
from assay.store import Store
from tests.fixtures.make_home import HOMES, RATING
from tests.package.checkout import PYPROJECT, ROOT, project_files
from tests.support.notes import KELP_RESULT, QUESTION, TRUE_CLAIM

VERSIONS = sorted(path.name for path in HOMES.iterdir())


def restore(version, home):
    shutil.copytree(HOMES / version / "traces", home / "traces")
    with closing(sqlite3.connect(home / "assay.db")) as database:
        database.executescript((HOMES / version / "assay.sql").read_text(encoding="utf-8"))
        database.execute("PRAGMA journal_mode = WAL")


@pytest.fixture(params=VERSIONS)
def saved(request, home):
    """Restores a home, and gives the results that its version wrote, by run."""
    restore(request.param, home)
    results = (json.loads(path.read_bytes()) for path in (home / "traces").glob("*.result.json"))
    return {result["trace_id"]: result for result in results}


def covers(new, old):
    """Later versions may add fields, but may not lose or change one."""
    if isinstance(old, dict):
        return all(name in new and covers(new[name], value) for name, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(covers, new, old))
    return new == old


def test_this_version_has_a_home_and_git_keeps_all_of_it():
    assert PYPROJECT["project"]["version"] in VERSIONS, "Run `python -m tests.fixtures.make_home`."
    assert {path.relative_to(ROOT) for path in HOMES.rglob("*") if path.is_file()} <= set(project_files())


def test_the_library_is_listed_and_searched(assay, saved):
    assert {work["authors"][0] for work in assay("list", "--json").json()} == {"Mia Reed", "Ida Baker"}
    assert KELP_RESULT in assay("search", "kelp growth", "--json").json()[0]["text"]


def test_every_run_replays_as_it_was_passes_its_audit_and_has_a_report(assay, saved, home):
    runs = assay("runs", "--json").json()
    assert {run["trace_id"] for run in runs} == saved.keys()
    kinds = {(run["kind"], run["request"]["engine"]) for run in runs}
    assert kinds == {("ask", "local"), ("ask", "claude"), ("check", "local"), ("check", "claude")}
    for run_id, result in saved.items():
        assert covers(assay("replay", run_id, "--json").json(), result)
        assert assay("audit", run_id, "--json").json()["problems"] == []
        assert "kelp" in assay("report", run_id).out
        assay("report", run_id, "--output", page := home / f"{run_id}.html")
        assert "kelp" in page.read_text(encoding="utf-8")


def test_a_draft_keeps_its_attributions(assay, saved):
    told = (finding["extensions"]["assay"] for finding in assay("findings", "--json").json_lines())
    statuses = [each["attribution"]["status"] for each in told if each.get("attribution")]
    assert sorted(statuses) == ["source_missing", "supported"]


def test_the_ledger_adds_up_to_what_the_runs_cost(assay, saved):
    spent = sum(result["cost_metadata"]["estimated_cost_usd"] for result in saved.values())
    assert assay("costs", "--json").json()["total"]["priced_cost_usd"] == pytest.approx(spent, rel=0.01) != 0


def test_the_partial_run_is_finished_and_its_earlier_verdict_stands(assay, saved, prefect_server):
    [partial] = (result for result in saved.values() if result["status"] == "partial")
    tested, rest = assay("resume", partial["trace_id"], "--claim-budget", 2, "--json").json_lines()
    assert covers(tested, partial["findings"][0])
    assert rest["extensions"]["harness"]["verification"]["verdict"] == "falsified"


def test_the_rating_counts_and_the_calibrator_is_applied(assay, saved, claude, prefect_server):
    [rating] = Store(load_settings()).calibration.ratings().values()
    [rated] = (
        each for each in assay("calibrate", "report", "--json").json()["scores"] if each["case"]["text"] == QUESTION
    )
    assert (rated["trace_id"], rated["outcome"]) == (rating.trace_id, RATING)
    finding = assay("check", TRUE_CLAIM, "--engine", "claude", "--sources", "library", "--json").json()
    assert "30 labelled claims" in finding["extensions"]["assay"]["calibrator"]
    assert finding["provenance"]["confidence"] < 0.5


def contents(home):
    # SQLite's side files and the locks say only that a process has looked.
    files = (path for path in home.rglob("*") if path.is_file() and "assay.db.locks" not in path.parts)
    return {path: path.read_bytes() for path in files if path.stat().st_size and not path.name.endswith("-shm")}


def test_a_home_from_a_newer_version_is_refused_and_left_unchanged(assay, home, tmp_path):
    restore(VERSIONS[-1], home)
    with closing(sqlite3.connect(home / "assay.db")) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
    (note := tmp_path / "note.md").write_text("Urchins graze on kelp.")
    before = contents(home)
    for command in (
        ["list"],
        ["runs"],
        ["add", note],
        ["search", "kelp"],
        ["ask", QUESTION, "--sources", "library"],
        ["check", TRUE_CLAIM, "--sources", "library"],
        ["calibrate", "run", "--sources", "library"],
        ["recheck"],
    ):
        outcome = assay(*command)
        assert (outcome.status, outcome.out) == (1, ""), command
        [message] = outcome.err.splitlines()
        assert "was written by a newer Assay. Upgrade Assay to open it." in message, command
        assert contents(home) == before, command
