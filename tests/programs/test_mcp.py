"""The SDK's client against a real `assay mcp`, which starts its own Prefect server."""

import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import psutil
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from assay.errors import AssayError
from assay.mcp_server import RUNS_AT_ONCE, build_server
from assay.orchestration.launch import start_check, start_draft_check
from assay.schemas.requests import Request
from tests.support import mif
from tests.support.cli import in_process
from tests.support.notes import BREAD, FALSE_CLAIM, KELP, KELP_RESULT, QUESTION, TRUE_CLAIM

ARGUMENTS = ["-m", "assay", "mcp", "--sources", "library"]


class Caller:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self._client.list_tools).tools}

    def call(self, tool, progress=None, **arguments):
        async def note(step, _total, message):
            progress.append((step, message))

        listener = None if progress is None else note
        return self._portal.call(partial(self._client.call_tool, tool, arguments, 300, progress_callback=listener))

    def result(self, tool, progress=None, **arguments):
        reply = self.call(tool, progress, **arguments)
        assert not reply.is_error, reply.content
        return reply.structured_content

    def error(self, tool, **arguments):
        reply = self.call(tool, **arguments)
        assert reply.is_error
        return reply.content[0].text


@contextmanager
def calling(server):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        yield Caller(portal, client)


def environment(home):
    kept = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    return kept | {"ASSAY_HOME": str(home)}


def add(home, name, text):
    (path := home / f"{name}.md").write_text(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ASSAY_HOME", str(home))
        assert in_process("add", path).status == 0


@pytest.fixture(scope="module")
def served_home(tmp_path_factory):
    add(home := tmp_path_factory.mktemp("served"), "kelp", KELP)
    return home


@pytest.fixture(scope="module")
def served(served_home):
    parameters = StdioServerParameters(command=sys.executable, args=ARGUMENTS, env=environment(served_home))
    with (served_home / "stderr.log").open("w") as errors, calling(stdio_client(parameters, errors)) as caller:
        yield caller


def test_tools_are_described_and_offer_no_choice_of_engine_or_sources(served):
    tools = served.tools()
    assert {name: list(tool.input_schema["properties"]) for name, tool in tools.items()} == {
        "research": ["question", "context", "depth", "max_iterations", "token_budget"],
        "check_claim": ["claim", "depth"],
        "search_library": ["query", "k"],
        "get_run": ["trace_id"],
    }
    for tool in tools.values():
        assert tool.output_schema
        assert all(parameter["description"] for parameter in tool.input_schema["properties"].values())


def test_errors_are_readable(served):
    assert "The question is empty" in served.error("research", question=" ")
    assert "token_budget" in served.error("research", question=QUESTION, token_budget=5)
    assert "No run has the id 'nope'" in served.error("get_run", trace_id="nope")


def test_it_finds_what_another_process_adds(served, served_home):
    assert KELP_RESULT in served.result("search_library", query="rye dough")["passages"][0]["text"]
    add(served_home, "bread", BREAD)
    assert served.result("search_library", query="rye dough")["passages"][0]["title"] == "Rising times of rye bread"


def test_private_drafts_and_other_collections_are_not_served(add_notes, tmp_path):
    add_notes(kelp=KELP)
    (draft := tmp_path / "draft.md").write_text(f"# Seaweed\n\n{TRUE_CLAIM[:-1]} (Reed, 2021).\n")
    request = Request(sources=["library"])
    private, other = start_draft_check(request, draft, None), start_check(request, [TRUE_CLAIM])
    server = build_server(Request(sources=["arxiv"], collection="public"))
    with calling(server) as caller:
        assert "private draft" in caller.error("get_run", trace_id=private.id)
        assert "not of the collection public" in caller.error("get_run", trace_id=other.id)
        assert "does not search the library" in caller.error("search_library", query="kelp")


def test_look_ups_do_not_wait_for_runs_and_a_failed_run_is_named(add_notes, monkeypatch):
    add_notes(kelp=KELP)
    started, release = threading.Semaphore(0), threading.Event()

    def stall(run_id, **_):
        started.release()
        assert release.wait(60)
        raise AssayError("The model is gone.")

    monkeypatch.setattr("assay.orchestration.launch.run_gate", stall)
    many = 33  # More than asyncio has threads.
    with calling(build_server(Request(sources=["library"]))) as caller, ThreadPoolExecutor(40) as pool:
        calls = [pool.submit(caller.error, "check_claim", claim=TRUE_CLAIM) for _ in range(many)]
        assert all(started.acquire(timeout=60) for _ in range(RUNS_AT_ONCE))
        assert caller.result("search_library", query="kelp")["passages"]
        release.set()
        assert all("The model is gone. Finish the run with `assay resume " in call.result() for call in calls)


def test_a_bad_flag_is_refused_before_serving():
    assert "--sources" in in_process("mcp", "--sources", "gossip").refusal()


@pytest.mark.slow
def test_calls_at_the_same_time_get_their_own_results_and_progress(served):
    asking, checking = [], []
    with ThreadPoolExecutor(2) as pool:
        asked = pool.submit(served.result, "research", asking, question=QUESTION, depth="shallow", engine="claude")
        checked = pool.submit(served.result, "check_claim", checking, claim=FALSE_CLAIM, depth="shallow")
    for reply, progress, verdict in ((asked.result(), asking, "survived"), (checked.result(), checking, "falsified")):
        [finding] = reply["findings"]
        assert finding["extensions"]["harness"]["verification"]["verdict"] == verdict
        gated = {message for _, message in progress if message.startswith("falsification-gate")}
        assert gated == {f"falsification-gate: run ({finding['@id']} -> {verdict})"}
        assert [step for step, _ in progress] == list(range(1, len(progress) + 1))
        assert served.result("get_run", trace_id=reply["trace_id"][:8]) == reply
    assert asked.result()["citations"][0]["raw_excerpt"] == KELP_RESULT
    assert asked.result()["cost_metadata"]["estimated_cost_usd"] in (0, None)
    assert mif.violations(asked.result()["findings"][0]) == mif.violations(checked.result()["findings"][0]) == []


@pytest.mark.slow
def test_stdout_is_only_protocol_and_all_stops_when_the_client_goes_in_mid_call(served_home):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    research = {"name": "research", "arguments": {"question": QUESTION}, "_meta": {"progressToken": 1}}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, *ARGUMENTS], env=environment(served_home), text=True, **pipes) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0"} | message), file=server.stdin, flush=True)

        send(id=1, method="initialize", params=hello)
        assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "assay"
        send(method="notifications/initialized")
        send(id=2, method="tools/call", params=research)
        while not json.loads(server.stdout.readline())["params"]["message"].startswith("Reading"):
            pass
        children = psutil.Process(server.pid).children(recursive=True)
        rest, _ = server.communicate(timeout=5)
    assert server.returncode == 0
    assert all(json.loads(line)["jsonrpc"] == "2.0" for line in rest.splitlines())
    assert children
    _, left = psutil.wait_procs(children, timeout=10)
    assert [child for child in left if child.status() != psutil.STATUS_ZOMBIE] == []
