"""A real `assay up`, with its server, worker and UI. The tests share it, and the last one stops it."""

import os
import re
import signal
import subprocess
import sys
import time
from datetime import timedelta

import httpx
import psutil
import pytest
from playwright.sync_api import expect
from prefect.client.orchestration import SyncPrefectClient

from assay.orchestration import crashes
from assay.orchestration.session import running_server
from assay.settings import load_settings
from assay.tasks.keys import ANTHROPIC_BLOCK
from assay.tasks.pulse import BEAT_SECONDS, described_status
from assay.tasks.workspace import workspace
from tests.support.anthropic_server import AnthropicServer
from tests.support.arxiv_server import ArxivServer
from tests.support.browser import chromium
from tests.support.cli import in_subprocess
from tests.support.environment import PREFECT
from tests.support.http_server import USUAL, Slow
from tests.support.notes import FALSE_CLAIM, KELP, QUESTION, TRUE_CLAIM
from tests.support.researcher import Researcher

pytestmark = pytest.mark.slow
ASSAY = (sys.executable, "-m", "assay")
PATIENCE = 240


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.5)
    return value


def unconfigured():
    return {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}


class Up:
    def __init__(self, process, ui):
        self.process, self.ui, self.api = process, ui, f"{ui}/api"
        self.client = SyncPrefectClient(self.api)

    def start(self, name, **parameters):
        deployment = self.client.read_deployment_by_name(name)
        return str(self.client.create_flow_run_from_deployment(deployment.id, parameters=parameters).id)

    def state(self, run_id):
        return self.client.read_flow_run(run_id).state

    def end_of(self, run_id):
        return eventually(lambda: (state := self.state(run_id)).is_final() and state)

    def python(self, *command):
        environment = os.environ | {"PREFECT_API_URL": self.api}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=PATIENCE, check=False)
        assert done.returncode == 0, done.stdout + done.stderr

    def keep_key(self, key):
        save = f"Secret(value={key!r}).save({ANTHROPIC_BLOCK!r}, overwrite=True)"
        self.python(sys.executable, "-c", f"from prefect.blocks.system import Secret; {save}")


@pytest.fixture(scope="module", autouse=True)
def _needs_prefect():
    """These tests have a server of their own."""


@pytest.fixture(scope="module")
def arxiv():
    with ArxivServer() as server:
        yield server


@pytest.fixture(scope="module")
def claude():
    with AnthropicServer() as server:
        server.brain = Researcher()
        yield server


@pytest.fixture(scope="module")
def home(tmp_path_factory, arxiv, claude):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ASSAY_HOME", str(path := tmp_path_factory.mktemp("home")))
        patch.setenv("ASSAY_SOURCES", "library")
        patch.setenv("ASSAY_SEARCH_CACHE_HOURS", "0")
        patch.setenv("ASSAY_HTTP_TIMEOUT", str(PATIENCE))
        patch.setenv("ASSAY_ARXIV_URL", arxiv.url)
        patch.setenv("ANTHROPIC_BASE_URL", claude.url)
        (path / "kelp.md").write_text(KELP)
        assert in_subprocess("add", path / "kelp.md").status == 0
        yield path


@pytest.fixture(scope="module")
def up(home):
    log, command = home / "terminal.log", [*ASSAY, "up", "--port", "0"]
    with (
        log.open("wb") as output,
        subprocess.Popen(command, env=unconfigured(), stdout=output, stderr=output, start_new_session=True) as process,
    ):
        try:
            eventually(lambda: "Assay is up" in log.read_text() or process.poll() is not None)
            assert process.poll() is None, log.read_text()
            service = Up(process, re.search(r"UI: (\S+)", log.read_text())[1])
            with service.client:
                yield service
        finally:
            process.terminate()


@pytest.fixture
def page():
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1200, "height": 900})
        page.set_default_timeout(60_000)
        expect.set_options(timeout=60_000)
        yield page


def gated(run_id):
    return [event.finding_id for event in workspace().store.runs.events(run_id, "gate_run")]


def retry_in_the_ui(up, page, run_id):
    page.goto(f"{up.ui}/v2/runs/flow-run/{run_id}")
    page.get_by_role("button", name="Open menu").click()
    page.get_by_role("menuitem", name="Retry").click()
    page.get_by_role("alertdialog").get_by_role("button", name="Retry").click()
    eventually(lambda: up.client.read_flow_run(run_id).run_count == 2)
    return up.end_of(run_id)


def test_a_second_up_starts_nothing_and_other_sites_are_refused(up):
    again = in_subprocess("up")
    assert (again.status, up.ui in again.out, "worker already running" in again.out) == (0, True, True)
    headers = ({"Origin": up.ui}, {"Origin": "https://example.org"}, {"Host": "example.org"})
    answers = [httpx.get(f"{up.api}/health", headers=each, trust_env=False).status_code for each in headers]
    assert answers == [200, 403, 403]


def test_a_failed_step_is_explained_and_a_retry_in_the_ui_finishes_the_run(up, claude, page, tmp_path):
    up.keep_key("sk-ant-expired")
    run_id = up.start("check/default", claims=[TRUE_CLAIM], engine="claude")
    assert up.end_of(run_id).name == "Failed"
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(f"{up.ui}/v2/runs/flow-run/{run_id}?tab=Details")
    expect(page.get_by_text(f"falsify failed on “{TRUE_CLAIM}”").first).to_be_visible()
    page.wait_for_timeout(5000)  # The graph is a canvas, which gives no sign that it is drawn.
    page.screenshot(path=tmp_path / "failed-step.png", clip={"x": 256, "y": 0, "width": 944, "height": 900})

    up.keep_key(claude.key)
    assert retry_in_the_ui(up, page, run_id).name == "Completed"
    assert len(gated(run_id)) == 1
    [verdicts] = (each for each in up.client.read_artifacts() if str(each.flow_run_id) == run_id)
    page.goto(f"{up.ui}/v2/artifacts/artifact/{verdicts.id}")
    expect(page.get_by_role("cell", name="survived")).to_be_visible()
    assert [url for url in requested if not url.removeprefix("blob:").startswith((up.ui, "data:"))] == []
    assert not any("sk-ant" in line.message for line in up.client.read_logs())


def test_retries_of_a_partial_run_do_only_what_is_left(up, arxiv, page):
    arxiv.script("/api/query", USUAL, *[503] * 1000)
    run_id = up.start("check/default", claims=[FALSE_CLAIM, TRUE_CLAIM], sources=["library", "arxiv"])
    assert up.end_of(run_id).name == "Partial"
    falsified, _ = workspace().store.findings.of_run(run_id)
    assert retry_in_the_ui(up, page, run_id).name == "Partial"
    assert gated(run_id) == [falsified.id]
    arxiv.recover()
    up.python(*PREFECT, "flow-run", "retry", run_id)
    assert up.end_of(run_id).name == "Completed"
    assert (workspace().store.findings.get(falsified.id), len(gated(run_id))) == (falsified, 2)
    assert "PARTIAL" not in up.client.read_flow_run(run_id).name


def test_a_killed_command_is_marked_crashed_and_its_retry_shows_the_real_graph(up, arxiv):
    crashes.register_automation(up.client, timedelta(seconds=BEAT_SECONDS + 10))
    arxiv.requests.clear()
    arxiv.script("/api/query", Slow(PATIENCE))
    with subprocess.Popen([*ASSAY, "ask", QUESTION, "--sources", "library,arxiv"], env=unconfigured()) as command:
        try:
            eventually(lambda: arxiv.requests)
            [run] = workspace().store.runs.latest(1)
            assert described_status(workspace().store, run) == "partial (running)"
        finally:
            command.kill()
    assert "stopped sending heartbeats" in up.end_of(run.trace_id).message
    assert [each.state_name for each in up.client.read_flow_runs()].count("Crashed") == 1
    crashes.register_automation(up.client)

    up.python(*PREFECT, "flow-run", "retry", run.trace_id, "--entrypoint", "assay.flows.research.research")
    assert workspace().run(run.trace_id).summary.status == "complete"

    def edges():
        nodes = dict(httpx.get(f"{up.api}/flow_runs/{run.trace_id}/graph-v2", trust_env=False).json()["nodes"])
        step = {key: node["label"].partition(": ")[0] for key, node in nodes.items()}
        return {(step[parent["id"]], step[key]) for key, node in nodes.items() for parent in node["parents"]}

    eventually(lambda: ("falsify", "publish") in edges())
    assert edges() == {("gather", "synthesize"), ("synthesize", "falsify"), ("falsify", "publish")}


def test_a_private_session_shows_on_no_running_server(up):
    before = len(up.client.read_flow_runs())
    script = f"""
from assay.orchestration.session import prefect_session
from assay.settings import load_settings
with prefect_session(load_settings(), private=True):
    from assay.flows.check import check
    assert check([{TRUE_CLAIM!r}]).status == "complete"
"""
    up.python(sys.executable, "-c", script)
    assert len(up.client.read_flow_runs()) == before


def test_ctrl_c_leaves_no_process_and_a_run_that_can_be_resumed(up, arxiv, monkeypatch):
    arxiv.requests.clear()
    arxiv.script("/api/query", Slow(PATIENCE))
    run_id = up.start("research/default", question=QUESTION, sources=["library", "arxiv"])
    eventually(lambda: arxiv.requests)
    children = psutil.Process(up.process.pid).children(recursive=True)
    os.killpg(up.process.pid, signal.SIGINT)
    assert up.process.wait(60) == 0
    assert [child for child in children if child.is_running() and child.status() != psutil.STATUS_ZOMBIE] == []
    monkeypatch.delenv("PREFECT_API_URL")
    assert running_server(load_settings()) is None
    assert in_subprocess("resume", run_id, "--json").json()["status"] == "complete"
