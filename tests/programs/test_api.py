import asyncio
import gc
import logging
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psutil
import pytest
from prefect import flow, get_client, task
from prefect.blocks.system import Secret

import assay
from assay.orchestration.launch import start_check
from assay.schemas.requests import Request
from assay.settings import Settings
from assay.tasks.keys import SOURCE_BLOCKS, with_source_keys
from assay.tasks.pulse import showing_life
from tests.support.notes import BREAD, FALSE_CLAIM, KELP, KELP_RESULT, QUESTION, TRUE_CLAIM

ROOT = Path(__file__).parents[2]
QUICK = {"sources": ["library"], "depth": "shallow"}
DRAFT = "# Seaweed\n\nReed (2021) found that cold water increases kelp growth.\n"


@pytest.fixture
def kelp(add_notes, prefect_server):
    return add_notes(kelp=KELP)["kelp"]


def python(script, environment=None):
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done


def test_the_public_names():
    records = ["AddReport", "AssayError", "Citation", "Finding", "Gap", "InputError", "Passage", "Result", "Work"]
    functions = ["add", "ask", "check", "check_draft", "get_run", "list_sources", "remove", "search"]
    assert assay.__all__ == [getattr(assay, name).__name__ for name in assay.__all__] == records + functions
    assert not hasattr(assay, "workspace")


def test_importing_the_package_loads_nothing_else():
    script = "import sys, assay; print([name for name in sys.modules if name.startswith(('assay.', 'pydantic'))])"
    assert python(script).stdout == "[]\n"


def test_the_library(tmp_path, capsys):
    for name, text in {"kelp": KELP, "bread": BREAD, "empty": ""}.items():
        (tmp_path / f"{name}.md").write_text(text)
    report = assay.add(tmp_path, collection="sea")
    assert (len(report.added), len(report.problems)) == (2, 1)
    [passage] = assay.search("kelp", 1, collection="sea")
    assert KELP_RESULT in passage.text
    assert assay.remove(passage.work.source_id, collection="sea") == []
    assert [work.title for work in assay.list_sources(collection="sea")] == ["Rising times of rye bread"]
    assert assay.list_sources() == []
    with pytest.raises(assay.InputError, match=r"Nothing could be added.*empty\.md"):
        assay.add(str(tmp_path / "empty.md"))
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: assay.ask(" "), "The question is empty"),
        (lambda: assay.ask(QUESTION, **QUICK), "The library is empty"),
        (lambda: assay.ask(QUESTION, budget=5), "budget"),
        (lambda: assay.check([]), "nothing to check"),
        (lambda: assay.check([TRUE_CLAIM, ""]), "Claim 2 is empty"),
        (lambda: assay.check_draft("missing.md"), "missing.md"),
        (lambda: assay.search("kelp", 0), "k must be"),
        (lambda: assay.add(), "nothing to add"),
        (lambda: assay.remove("nope"), "no source 'nope'"),
        (lambda: assay.get_run("nope"), "No run has the id"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(assay.InputError, match=message):
        call()


def test_a_misspelt_option_is_not_ignored():
    with pytest.raises(TypeError, match="max_costs"):
        assay.ask(QUESTION, max_costs=1)


def test_an_unfinished_run_says_how_to_finish_it(add_notes):
    add_notes(kelp=KELP)
    run = start_check(Request(**QUICK), [TRUE_CLAIM])
    with pytest.raises(assay.AssayError, match=f"unfinished.*assay resume {run.id}"):
        assay.get_run(run.id[:8])
    with showing_life(run.store, run.id), pytest.raises(assay.AssayError, match="still running"):
        assay.get_run(run.id)


def test_a_path_may_start_at_home_and_only_may_be_one_id(tmp_path, monkeypatch):
    (tmp_path / "kelp.md").write_text(KELP)
    with monkeypatch.context() as patch:
        patch.setattr("os.path.expanduser", lambda path: str(path).replace("~", str(tmp_path)))
        assay.add("~/kelp.md")
    [work] = assay.list_sources()
    assert KELP_RESULT in assay.search("kelp", 1, only=work.source_id)[0].text


def test_a_verdict_from_elsewhere_is_marked_as_imported(kelp):
    [ours] = assay.check(TRUE_CLAIM, **QUICK).findings
    foreign = ours.model_copy(update={"id": "urn:mif:elsewhere:1"})
    [again, imported] = assay.check([ours, foreign], **QUICK).findings
    assert (again, imported.assay.verdict_imported, foreign.assay.verdict_imported) == (ours, True, False)


def test_asking_inside_a_running_event_loop(kelp):
    async def cell():
        return assay.ask(QUESTION, **QUICK)

    result = asyncio.run(cell())
    assert [citation.raw_excerpt for citation in result.citations] == [KELP_RESULT]
    assert assay.get_run(result.trace_id) == result
    with get_client(sync_client=True) as client:  # A retried parent may give the flow run to another question.
        assert result.trace_id not in {str(run.id) for run in client.read_flow_runs()}


def test_checking_from_threads(kelp):
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda claim: assay.check(claim, **QUICK), [TRUE_CLAIM, FALSE_CLAIM]))
    assert [result.findings[0].verdict for result in results] == ["survived", "falsified"]


def test_a_partial_subflow_returns_a_result_and_changes_nothing_of_the_callers(kelp):
    def surroundings():
        return dict(os.environ), [(handler, list(handler.filters)) for handler in logging.root.handlers]

    @flow
    def own():
        before = surroundings()
        result = assay.check([TRUE_CLAIM, FALSE_CLAIM], claim_budget=1, **QUICK)
        assert surroundings() == before
        return result

    result = own()
    assert (type(result), result.status) == (assay.Result, "partial")
    with get_client(sync_client=True) as client:
        [subflow] = [run for run in client.read_flow_runs() if run.parameters.get("run_key") == result.trace_id]
    assert (subflow.state_name, bool(subflow.parent_task_run_id)) == ("Partial", True)


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_a_call_from_the_task_of_an_async_flow(kelp):
    @task
    async def step():
        return assay.ask(QUESTION, **QUICK)

    @flow
    async def own():
        return await step()

    assert asyncio.run(own()).findings[0].verdict == "survived"
    gc.collect()  # Prefect's async engine leaves a socket open, which must not fail a later test.


def test_stored_keys_are_read_from_a_server_that_no_variable_names(prefect_server, monkeypatch):
    name = SOURCE_BLOCKS["tavily_api_key"]
    Secret(value="tvly-stored").save(name)
    try:
        monkeypatch.delenv("PREFECT_API_URL")
        assert with_source_keys(Settings()).tavily_api_key.get_secret_value() == "tvly-stored"
    finally:
        Secret.delete(name)


def test_a_draft_may_be_shared(kelp, tmp_path):
    (draft := tmp_path / "draft.md").write_text(DRAFT)
    [finding] = assay.check_draft(draft, shared_server=True, depth="shallow").findings
    assert finding.assay.attribution.status == "supported"


@pytest.mark.slow
def test_a_private_draft_does_not_reach_the_callers_server(kelp, tmp_path):
    (draft := tmp_path / "draft.md").write_text(DRAFT)

    def counts():
        api = os.environ["PREFECT_API_URL"]
        return [httpx.post(f"{api}/{kind}/count", trust_env=False).json() for kind in ("flow_runs", "artifacts")]

    @flow
    def own():
        before = counts()
        [finding] = assay.check_draft(draft).findings
        assert counts() == before
        return finding.assay.attribution.status

    assert own() == "supported"


@pytest.mark.slow
def test_calls_share_one_private_server_which_ends_with_the_program(add_notes):
    add_notes(kelp=KELP)
    script = f"""
import asyncio, os, psutil, assay
async def cell():
    assay.list_sources()
    for _ in range(2):
        assert assay.check({TRUE_CLAIM!r}, **{QUICK}).status == "complete"
        print(*[child.pid for child in psutil.Process().children()])
    assert not [name for name in os.environ if name.startswith("PREFECT_") and name != "PREFECT_HOME"]
asyncio.run(cell())
"""
    kept = {name: value for name, value in os.environ.items() if name == "PREFECT_HOME" or "PREFECT_" not in name}
    done = python(script, kept)
    first, second = done.stdout.splitlines()
    assert (first, done.stderr) == (second, "")
    assert not psutil.pid_exists(int(first))


@pytest.mark.slow
def test_the_examples_in_the_docs_run(prefect_server, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/programs.md").read_text(encoding="utf-8"), re.DOTALL)
    for example in examples:
        exec(example, {"__name__": "example"})
    printed = capsys.readouterr().out
    assert printed.startswith("complete")
    assert re.search(r"^\[.*\]\n\Z", printed, re.MULTILINE)
