import json

from assay.engines.local import LocalEngine
from assay.errors import ModelError
from tests.support import mif
from tests.support.http_server import LoopbackServer
from tests.support.notes import BREAD, KELP, KELP_RESULT, QUESTION, RIVAL, RIVAL_RESULT

ASK = ("ask", QUESTION, "--sources", "library", "--json")


def test_an_answer_quotes_the_stored_text_and_asks_no_one_outside(assay, add_notes, space, arxiv, monkeypatch):
    kelp = add_notes(kelp=KELP, bread=BREAD)["kelp"]
    with LoopbackServer() as provider:
        monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", provider.url)
        outcome = assay(*ASK)
    result = outcome.json()
    [finding], [citation] = result["findings"], result["citations"]
    assert (result["status"], result["gaps"]) == ("complete", [])
    assert (citation["source_id"], citation["raw_excerpt"]) == (kelp.source_id, KELP_RESULT)
    assert space.store.sources.snapshot(citation["snapshot_id"]).text.startswith(KELP_RESULT, citation["start"])
    assert "[1]" in result["answer"]
    assert f"falsification-gate: run ({finding['@id']} -> survived)" in outcome.err
    assert provider.requests == arxiv.requests == []


def test_conflicting_results_are_a_dispute_with_both_sides_quoted(assay, add_notes):
    add_notes(kelp=KELP, rival=RIVAL)
    result = assay(*ASK).json()
    [dispute] = result["disputes"]
    assert {quote["quote"] for quote in dispute["one_side"] + dispute["other_side"]} == {KELP_RESULT, RIVAL_RESULT}
    assert {citation["raw_excerpt"] for citation in result["citations"]} == {KELP_RESULT, RIVAL_RESULT}
    assert [gap["category"] for gap in result["gaps"]] == ["contradictory_sources"]
    assert "contradiction" in [event["type"] for event in result["discovery_events"]]
    assert [violation for finding in result["findings"] for violation in mif.violations(finding)] == []


def test_a_library_on_another_subject_gives_a_gap_and_no_findings(assay, add_notes):
    add_notes(bread=BREAD)
    result = assay(*ASK).json()
    assert (result["findings"], result["citations"], result["confidence"]) == ([], [], 0)
    assert [gap["category"] for gap in result["gaps"]] == ["source_not_found"]


def test_a_run_can_be_listed_and_replayed_and_its_files_rebuilt(assay, add_notes, home):
    add_notes(kelp=KELP)
    result = assay(*ASK).json()
    run_id = result["trace_id"]
    trace, saved = home / f"traces/{run_id}.jsonl", home / f"traces/{run_id}.result.json"
    lines = trace.read_text()
    events = [json.loads(line) for line in lines.splitlines()]
    assert json.loads(saved.read_text()) == result
    assert all(event.keys() >= {"step", "action", "timestamp", "decision"} for event in events)
    assert [e["step"] for e in events if "duration_ms" in e] == ["gather", "synthesize", "falsify", "publish"]
    assert [event["action"] for event in events].count("citation_recorded") == len(result["citations"])

    [run] = assay("runs", "--json").json()
    assert (run["trace_id"], run["status"], run["findings_tested"]) == (run_id, "complete", 1)
    assert QUESTION in assay("runs").out

    trace.unlink()
    saved.unlink()
    assert assay("replay", run_id[:8], "--json").json() == json.loads(saved.read_text()) == result
    assert trace.read_text() == lines
    assert "gate_run" in assay("replay", run_id).out


def test_a_finished_run_is_not_tested_or_changed_again(assay, add_notes):
    add_notes(kelp=KELP)
    result = assay(*ASK).json()
    add_notes(rival=RIVAL)
    again = assay("falsify", result["trace_id"], "--json")
    assert again.json_lines() == result["findings"]
    assert f"falsification-gate: skipped (already attempted): {result['findings'][0]['@id']}" in again.err
    assert assay("resume", result["trace_id"], "--json").json() == result


def test_removing_a_cited_source_names_the_run_and_purging_deletes_the_text(assay, add_notes, space):
    source_id = add_notes(kelp=KELP)["kelp"].source_id
    result = assay(*ASK).json()
    assert result["trace_id"] in assay("remove", source_id).out
    assert space.store.sources.is_stored(source_id)
    assert result["trace_id"] in assay("remove", source_id, "--purge").out
    assert not space.store.sources.is_stored(source_id)
    assert assay("replay", result["trace_id"], "--json").json() == result


def test_a_failed_run_names_its_cause_and_can_be_resumed(assay, add_notes, monkeypatch):
    def fail(*_):
        raise ModelError("The model is gone.")

    add_notes(kelp=KELP)
    with monkeypatch.context() as patch:
        patch.setattr(LocalEngine, "judge", fail)
        outcome = assay(*ASK)
    assert (outcome.status, outcome.out, outcome.err.splitlines()[-1]) == (1, "", "assay: The model is gone.")
    [run] = assay("runs", "--json").json()
    assert (run["status"], run["findings"], run["findings_tested"]) == ("failed", 1, 0)
    assert "The model is gone." in assay("replay", run["trace_id"]).err

    assert assay("resume", run["trace_id"], "--json").json()["status"] == "complete"
    assert [(run["error"], run["findings_tested"]) for run in assay("runs", "--json").json()] == [(None, 1)]
