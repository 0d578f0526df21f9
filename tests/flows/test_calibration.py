import json
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from prefect import get_client
from prefect.client.schemas.filters import ArtifactFilter, ArtifactFilterFlowRunId

from assay.flows.calibration import calibration
from assay.schemas.calibration import CaseSet
from assay.tasks import calibration_plan
from tests.calibration.nights import question
from tests.support.anthropic_server import fails
from tests.support.notes import FALSE_CLAIM, KELP, QUESTION, TRUE_CLAIM
from tests.support.researcher import NOTHING, task_of

OTHER = "Does kelp growth gain from cold water?"


@pytest.fixture
def questions(tmp_path):
    path = tmp_path / "kelp.csv"
    path.write_text(f"question,category,answers\n{QUESTION},factual,cold water increases\n{OTHER},open,\n")
    return path


@pytest.fixture
def night(assay, claude, add_notes):
    add_notes(kelp=KELP)
    return lambda *options: assay("calibrate", "run", "--engine", "claude", "--sources", "library", "--json", *options)


def statuses(report):
    return [score["status"] for score in report["scores"]]


def test_a_night_scores_questions_and_claims_and_leaves_the_users_things_alone(
    assay, night, questions, tmp_path, monkeypatch
):
    claims = tmp_path / "claims.jsonl"
    labels = {TRUE_CLAIM: "survived", FALSE_CLAIM: "falsified"}
    claims.write_text("\n".join(json.dumps({"claim": text, "expected": label}) for text, label in labels.items()))
    library = assay("list").out
    report = night("--questions", questions, "--claims", claims).json()
    assert [score["passed"] for score in report["scores"]] == [True, None, True, True]
    assert [(each["kind"], each["labels"]) for each in report["figures"]] == [("answer", 1), ("claim", 2)]
    assert len(report["calibrators"]) == 2
    assert {run["category"] for run in assay("runs", "--json").json()} == {"factual", "open", "labelled claims"}

    monkeypatch.setenv("ASSAY_RECHECK_PAPER_DAYS", "0")
    assert assay("list").out == library
    assert assay("findings", "--json").out == ""
    assert assay("recheck", "--dry-run", "--json").json() == []
    assert assay("findings", "--json", "--run", report["scores"][0]["trace_id"]).json()["content"] == TRUE_CLAIM


def test_one_failure_does_not_stop_the_night_and_a_rerun_does_only_that(night, claude, questions):
    brain = claude.brain
    claude.brain = lambda body: fails(400) if task_of(body) == "synthesize" and OTHER not in str(body) else brain(body)
    assert statuses(night("--questions", questions).json(3)) == ["failed", "complete"]
    claude.brain, paid = brain, len(claude.calls)
    assert statuses(night("--questions", questions).json()) == ["complete", "complete"]
    assert [task_of(body) for body in claude.calls[paid:]] == ["synthesize", "split", "judge", "publish"]


def test_one_cost_cap_covers_the_night(assay, night, questions):
    report = night("--questions", questions, "--max-cost", "0.251").json(3)
    assert statuses(report) == ["complete", "not_run"]
    assert 0 < report["cost_usd"] <= 0.251
    assert "higher --max-cost" in report["summary"]
    assert statuses(night("--questions", questions, "--max-cost", "1").json()) == ["complete", "complete"]
    caps = [run["request"]["max_cost"] for run in assay("runs", "--json").json()]
    assert caps == pytest.approx([1 - report["cost_usd"], 0.251])


def test_a_real_drop_fails_the_flow_which_still_leaves_its_report(night, claude, questions, monkeypatch):
    monkeypatch.setattr("assay.calibration.drops.SIGNIFICANCE", 0.6)  # So that one question is enough.
    questions.write_text(f"question,answers\n{QUESTION},cold water increases\n")
    night("--questions", questions, "--night", "monday").json()
    claude.brain.synthesize = lambda *_: NOTHING
    options = {"engine": "claude", "sources": ["library"], "night": "tuesday"}
    state = calibration(questions=str(questions), **options, return_state=True)
    assert state.is_failed()
    assert QUESTION in state.message
    with get_client(sync_client=True) as client:
        its_own = ArtifactFilter(flow_run_id=ArtifactFilterFlowRunId(any_=[state.state_details.flow_run_id]))
        [artifact] = client.read_artifacts(artifact_filter=its_own)
    assert "A real drop" in artifact.data
    assert night("--questions", questions, "--night", "tuesday").json(1)["status"] == "failed"


def test_a_night_waits_for_the_one_that_is_running(space, monkeypatch):
    waiting = Event()
    monkeypatch.setattr("assay.flows.calibration._say_waiting", waiting.set)
    with ThreadPoolExecutor() as pool:
        with space.store.database.exclusive("calibration"):
            second = pool.submit(calibration, "standard", sources=["library"], return_state=True)
            assert waiting.wait(60)
            assert not second.done()
        assert "The library is empty" in second.result().message


def test_with_sources_to_search_the_default_is_the_standard_set(assay, add_notes, arxiv, monkeypatch):
    standard = CaseSet(name="standard", cases=[question("How deep do penguins dive?", [])])
    monkeypatch.setattr(calibration_plan, "standard_set", lambda: standard)
    add_notes(kelp=KELP)
    arxiv.always("/api/query", 503)
    report = assay("calibrate", "run", "--sources", "library,arxiv", "--json").json()
    assert (report["set_name"], report["request"]["sources"]) == ("standard", ["library"])
    assert any(note.startswith("arxiv could not be reached") for note in report["notes"])


def test_with_every_source_down_nothing_is_scored(assay, arxiv, questions, space):
    arxiv.always("/api/query", 503)
    outcome = assay("calibrate", "run", "--questions", questions, "--sources", "arxiv")
    assert (outcome.status, space.store.calibration.nights()) == (1, [])
    assert "Not reached: arxiv" in outcome.err


@pytest.mark.slow
def test_a_new_installation_with_no_network_runs_the_regression_check(assay, arxiv, space):
    arxiv.always("/api/query", 503)
    report = assay("calibrate", "run", "--json").json()
    assert (report["is_regression"], report["calibrators"]) == (True, [])
    assert [score["case"]["text"] for score in report["scores"] if not score["passed"]] == []
    assert space.store.sources.sizes() == {}
    assert assay("audit", report["scores"][0]["trace_id"]).status == 0
