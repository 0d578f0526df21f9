"""What runs give Prefect's UI to show: names, states, messages and artifacts."""

from datetime import timedelta

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from prefect import get_client
from prefect.client.schemas.filters import ArtifactFilter, FlowRunFilter

from assay.errors import ModelError
from assay.orchestration.launch import start_check
from assay.reports.escaping import markdown_text
from assay.schemas.requests import Request
from assay.tasks import pulse
from assay.tasks.counter_search import CounterSearch
from tests.support.notes import FALSE_CLAIM, KELP, KELP_RESULT, QUESTION, TRUE_CLAIM, note

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"\\`*_[]()|~$#<>&!-+=.:@ \na1", "http://", "www.", "a.org", "&amp;", "<b>"]


@pytest.fixture
def client():
    with get_client(sync_client=True) as client:
        yield client


def flow_run_named(client, text):
    [found] = client.read_flow_runs(flow_run_filter=FlowRunFilter(name={"like_": text}))
    return found


def artifacts(client, flow_run_id):
    found = client.read_artifacts(artifact_filter=ArtifactFilter(flow_run_id={"any_": [flow_run_id]}))
    return {artifact.key: artifact.data for artifact in found}


@given(st.lists(st.sampled_from(PIECES)).map("".join).filter(str.strip))
@example("1. ![x](http://a.org/x.png) <img src=x> a|b `c` me@a.org")
def test_escaped_text_shows_as_itself_in_a_paragraph_and_in_a_table(text):
    for page, blocks in ((markdown_text(text), 3), (f"| {markdown_text(text)} |\n|---|", 9)):
        tokens = MARKDOWN.parse(page)
        [parts] = [token.children for token in tokens if token.type == "inline"]
        assert len(tokens) == blocks
        assert {part.type for part in parts} <= {"text", "code_inline"}
        assert "".join(part.content for part in parts) == " ".join(text.split())
        assert not any("://" in part.content or "www." in part.content for part in parts if part.type == "text")


def test_an_answer_and_its_verdicts_are_inert_artifacts(assay, add_notes, client):
    add_notes(kelp=note("'Kelp ![x](http://127.0.0.1/x.png) <img src=x> | growth'", "Mia Reed", KELP_RESULT))
    run_id = assay("ask", QUESTION, "--sources", "library", "--json").json()["trace_id"]
    assert client.read_flow_run(run_id).name == QUESTION
    pages = {key: MARKDOWN.render(text) for key, text in artifacts(client, run_id).items()}
    assert KELP_RESULT in pages["assay-answer"]
    assert "x.png" in pages["assay-answer"]
    assert pages["assay-verdicts"].count("<td>") == 4
    assert not any("<img" in page or "<a " in page for page in pages.values())


def test_a_partial_check_is_found_by_its_id_and_does_not_look_clean(assay, add_notes, client, tmp_path):
    add_notes(kelp=KELP)
    (tmp_path / "claims.txt").write_text(f"{TRUE_CLAIM}\n{FALSE_CLAIM}")
    assert assay("check", "--file", tmp_path / "claims.txt", "--claim-budget", 1, "--sources", "library").status == 3
    [run] = assay("runs", "--json").json()
    flow_run = flow_run_named(client, run["trace_id"][:8])
    assert flow_run.name.startswith(f"PARTIAL: 2 claims, from: {TRUE_CLAIM}")
    assert flow_run.state_name == "Partial"
    assert "1 of 2 findings have a verdict" in flow_run.state.message
    assert "**Partial run.**" in artifacts(client, flow_run.id)["assay-verdicts"]


def test_a_failure_says_what_failed_on_what_and_how_to_go_on(assay, add_notes, client, monkeypatch):
    def fail(*_):
        raise ModelError("The model is missing.")

    add_notes(kelp=KELP)
    monkeypatch.setattr(CounterSearch, "test", fail)
    outcome = assay("check", TRUE_CLAIM, "--sources", "library")
    assert (outcome.status, outcome.err.splitlines()[-1]) == (1, "assay: The model is missing.")
    [run] = assay("runs", "--json").json()
    state = flow_run_named(client, run["trace_id"][:8]).state
    assert (state.name, run["error"]) == ("Failed", "The model is missing.")
    assert state.message.startswith(f"falsify failed on “{TRUE_CLAIM}”: The model is missing.")
    assert f"assay resume {run['trace_id']}" in state.message


def test_a_run_that_has_gone_silent_is_told_from_one_under_way(space, add_notes, monkeypatch):
    add_notes(kelp=KELP)
    run = start_check(Request(sources=["library"]), [TRUE_CLAIM])
    with pulse.showing_life(space.store, run.id):
        assert pulse.described_status(space.store, run.summary) == "partial (running)"
        monkeypatch.setattr(pulse, "SILENCE", timedelta(0))
        assert pulse.described_status(space.store, run.summary) == "partial (interrupted)"
    assert pulse.described_status(space.store, run.summary) == "partial"
