"""Finding, exporting, importing, releasing and rechecking findings."""

import json

import pytest

from assay.schemas.findings import Finding
from tests.support.notes import BREAD, FALSE_CLAIM, KELP, RIVAL, TRUE_CLAIM, UNRELATED_CLAIM
from tests.support.shared import SHARED

LIBRARY = ("--sources", "library", "--json")
MIF_SAMPLES = SHARED / "mif" / "samples"


@pytest.fixture
def check(assay, tmp_path):
    def check(*lines, options=(), name="claims.txt"):
        (tmp_path / name).write_text("\n".join(lines))
        return assay("check", "--file", tmp_path / name, *LIBRARY, *options)

    return check


@pytest.fixture
def listed(assay):
    return lambda *filters: [Finding.model_validate(row) for row in assay("findings", "--json", *filters).json_lines()]


def test_fail_on_sets_the_exit_status(assay, add_notes, check):
    add_notes(kelp=KELP)
    assert check(TRUE_CLAIM, UNRELATED_CLAIM, options=("--fail-on", "weakened")).status == 0
    [finding] = check(FALSE_CLAIM, options=("--fail-on", "falsified")).json_lines(4)
    assert assay("falsify", finding["extensions"]["assay"]["trace_id"], "--fail-on", "weakened").status == 4


def test_findings_are_filtered_and_released(assay, add_notes, check, listed):
    add_notes(kelp=KELP)
    check(TRUE_CLAIM, FALSE_CLAIM)
    run_id = check(UNRELATED_CLAIM).json()["extensions"]["assay"]["trace_id"]
    for filters, claims in {
        (): [TRUE_CLAIM, FALSE_CLAIM, UNRELATED_CLAIM],
        ("--verdict", "survived"): [TRUE_CLAIM],
        ("--status", "quarantined"): [FALSE_CLAIM],
        ("--run", run_id[:8]): [UNRELATED_CLAIM],
        ("--text", "KELP not"): [FALSE_CLAIM],
        ("--text", "%"): [],
    }.items():
        assert [finding.content for finding in listed(*filters)] == claims

    short_id = assay("findings", "--status", "quarantined").out.splitlines()[1].split()[0]
    assert "reason is empty" in assay("findings", "release", short_id, "--reason", " ").refusal()
    assert assay("findings", "release", short_id, "--reason", "Another species.").status == 0
    [released] = listed("--verdict", "falsified")
    assert (released.assay.status, released.assay.release.reason) == ("active", "Another species.")
    assert "Another species." in assay("findings", "show", short_id).out
    assert "not in quarantine" in assay("findings", "release", short_id, "--reason", "Again.").refusal()
    assert assay("audit", released.assay.trace_id).status == 0


def test_imported_records_keep_their_id_and_their_round(assay, add_notes, check, listed, tmp_path):
    add_notes(kelp=KELP)
    check(FALSE_CLAIM)
    assay("findings", "--output", tmp_path / "export.jsonl")
    ours = json.loads((tmp_path / "export.jsonl").read_text())
    theirs = ours | {"@id": "urn:mif:theirs:1", "content": TRUE_CLAIM, "tags": ["kelp"]}
    fresh = theirs | {"@id": "urn:mif:theirs:2", "extensions": {"harness": {"dimension": "sea"}}}

    outcome = check(*map(json.dumps, (ours, theirs, fresh)), name="records.jsonl")
    again, skipped, gated = map(Finding.model_validate, outcome.json_lines())
    assert again == Finding.model_validate(ours)
    assert (skipped.verification, skipped.assay.verdict_imported) == (again.verification, True)
    assert (gated.id, gated.verdict, gated.tags, gated.extensions.harness.dimension) == (
        "urn:mif:theirs:2", "survived", ["kelp"], "sea",
    )  # fmt: skip
    assert outcome.err.count("skipped (already attempted)") == 2

    assert "other content" in check(json.dumps(fresh | {"content": "Kelp sings."}), name="clash.jsonl").refusal()
    assert "not a valid MIF" in check(json.dumps(fresh | {"citations": []}), name="bad.jsonl").refusal()
    assert len(listed()) == 3


@pytest.mark.skipif(not MIF_SAMPLES.is_dir(), reason="needs the shared MIF samples")
def test_mifs_own_samples_are_taken(assay, add_notes):
    add_notes(kelp=KELP)
    for path in sorted(MIF_SAMPLES.glob("*.json")):
        assert assay("check", "--file", path, *LIBRARY).json()["@id"] == json.loads(path.read_text())["@id"]


def test_a_new_source_on_its_subject_gives_a_finding_a_successor(assay, add_notes, check, listed):
    add_notes(kelp=KELP)
    check(TRUE_CLAIM, UNRELATED_CLAIM)
    [old, _] = listed()
    add_notes(bread=BREAD)
    assert assay("recheck", "--dry-run", "--json").json() == []

    add_notes(rival=RIVAL)
    report = assay("recheck", "--json").json()
    [change] = report["changes"]
    assert (report["rechecked"], change["previous_id"], change["before"], change["after"]) == (
        1, old.id, "survived", "falsified",
    )  # fmt: skip
    [superseded] = listed("--status", "superseded")
    assert superseded.verification == old.verification
    assert listed("--verdict", "falsified")[0].assay.supersedes == old.id
    assert all(assay("audit", run["trace_id"]).status == 0 for run in assay("runs", "--json").json())
    assert assay("recheck", "--json").json()["rechecked"] == 0


def test_a_recheck_with_nothing_to_search_keeps_its_round_and_the_old_verdict(assay, add_notes, check, listed):
    works = add_notes(kelp=KELP)
    finding_id = check(FALSE_CLAIM).json()["@id"]
    assay("remove", works["kelp"].source_id)
    assert assay("recheck", finding_id, "--json").json(3)["pending"] == 1
    assert [finding.assay.status for finding in listed()] == ["quarantined", "pending"]


def test_a_superseded_finding_stays_out_of_its_old_answer(assay, add_notes, check):
    add_notes(kelp=KELP)
    finding = Finding.model_validate(check(FALSE_CLAIM).json())
    assert assay("recheck", finding.id, "--json").json()["rechecked"] == 1
    assay("falsify", finding.assay.trace_id)
    assert FALSE_CLAIM not in assay("replay", finding.assay.trace_id, "--json").json()["answer"]


def test_an_old_verdict_stands_until_its_successor_has_one(assay, add_notes, check, listed, arxiv, monkeypatch):
    add_notes(kelp=KELP)
    check(TRUE_CLAIM)
    monkeypatch.setenv("ASSAY_RECHECK_PAPER_DAYS", "0")
    arxiv.always("/api", 503)
    assert assay("recheck", "--sources", "library,arxiv", "--json").json(3)["pending"] == 1
    assert [finding.assay.status for finding in listed()] == ["active", "pending"]

    arxiv.recover()
    assert assay("recheck", "--json").json()["rechecked"] == 1
    assert [finding.assay.status for finding in listed()] == ["superseded", "active"]
