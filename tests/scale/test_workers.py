"""Twelve questions for two workers, one of which is killed in the gate. The tests then look on from a third home."""

import threading
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise

import pytest
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.schedules import IntervalSchedule

from assay.settings import Settings
from assay.store import Store
from tests.scale import cluster, servers
from tests.support import cli
from tests.support.notes import KELP, KELP_RESULT, QUESTION, RIVAL, RIVAL_RESULT
from tests.support.pdfs import make_pdf
from tests.support.researcher import task_of

pytestmark = pytest.mark.scale

RUNS, FINDINGS_A_RUN, ARXIV_INTERVAL = 12, 2, 0.4
ASKED = {"question": QUESTION, "engine": "claude", "depth": "shallow", "sources": ["library", "arxiv"]}


@dataclass
class Night:
    prefect: SyncPrefectClient
    store: Store
    killed: cluster.Worker
    survivor: cluster.Worker
    run_ids: list[str]
    interrupted: str


@pytest.fixture(scope="module")
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture(scope="module")
def prefect(stack, postgresql_server, tmp_path_factory):
    """Starts the servers. Settings are all that ties the workers and the tests to them."""
    folder = tmp_path_factory.mktemp("servers")
    ours, prefects = (stack.enter_context(servers.database(postgresql_server)) for _ in range(2))
    settings = {
        "ASSAY_DATABASE_URL": ours,
        "ASSAY_CHROMA_URL": stack.enter_context(servers.chroma(folder)),
        "PREFECT_API_URL": stack.enter_context(servers.prefect(folder, prefects)),
        "ASSAY_ARXIV_INTERVAL": str(ARXIV_INTERVAL),
        "ASSAY_SEARCH_CACHE_HOURS": "0",
        "ASSAY_CLAUDE_WORKERS": "1",  # One finding at a time, so that the kill falls between two verdicts.
    }
    environment = stack.enter_context(pytest.MonkeyPatch.context())
    for name, value in settings.items():
        environment.setenv(name, value)
    client = stack.enter_context(SyncPrefectClient(settings["PREFECT_API_URL"]))
    cluster.deploy(client)
    return client


@pytest.fixture(scope="module")
def night(stack, prefect, tmp_path_factory):
    notes = tmp_path_factory.mktemp("notes")
    (notes / "kelp.md").write_text(KELP)
    (notes / "rival.md").write_text(RIVAL)
    assert cli.in_process("add", notes).status == 0
    research = prefect.read_deployment_by_name("research/default")
    runs = [prefect.create_flow_run_from_deployment(research.id, parameters=ASKED) for _ in range(RUNS)]

    meeting = threading.Barrier(2)
    # It finishes one run, and stamps one finding of the next.
    doomed = cluster.Interruptible(meeting, stall_at_judgement=2 * FINDINGS_A_RUN)
    killed = stack.enter_context(cluster.worker(tmp_path_factory.mktemp("killed"), doomed, limit=1))
    lasting = cluster.Interruptible(meeting)
    survivor = stack.enter_context(cluster.worker(tmp_path_factory.mktemp("survivor"), lasting, limit=2))
    stack.callback(meeting.abort)

    def unfinished():
        ours = {run.id for run in runs}  # The scheduler can add a run just after its schedule was deleted.
        states = {str(run.id): run.state for run in prefect.read_flow_runs() if run.id in ours}
        assert [state for state in states.values() if state.is_final() and state.name != "Completed"] == []
        return [run_id for run_id, state in states.items() if not state.is_final()]

    killed.process.until(lambda: not unfinished() or doomed.stalled.is_set())
    killed.process.stop()
    survivor.process.until(lambda: len(unfinished()) <= 1)
    [interrupted] = unfinished()
    store = Store(Settings())
    stack.callback(store.database.close)
    return Night(prefect, store, killed, survivor, [str(run.id) for run in runs], interrupted)


def finished_by(worker):
    return [path.name.removesuffix(".result.json") for path in worker.home.glob("traces/*.result.json")]


def test_the_interrupted_run_is_resumed_elsewhere_with_nothing_lost_or_gated_twice(night, assay, claude):
    listed = {run["trace_id"]: run for run in assay("runs", "--json").json()}
    assert Counter(run["status"] for run in listed.values()) == {"complete": RUNS - 1, "partial": 1}
    assert (listed[night.interrupted]["findings_tested"], listed[night.interrupted]["findings"]) == (1, 2)
    [stamped] = [finding for finding in night.store.findings.of_run(night.interrupted) if finding.attempted]

    assert assay("resume", night.interrupted, "--json").json()["status"] == "complete"
    assert [task_of(body) for body in claude.calls] == ["judge"]  # All else that was paid for is replayed.
    assert night.store.findings.get(stamped.id) == stamped

    assert {run.trace_id: run.status for run in night.store.runs.latest()} == dict.fromkeys(night.run_ids, "complete")
    for run_id in night.run_ids:
        findings = night.store.findings.of_run(run_id)
        assert [finding.attempted for finding in findings] == [True] * FINDINGS_A_RUN
        gated = [event.model_dump()["finding_id"] for event in night.store.runs.events(run_id, "gate_run")]
        assert sorted(gated) == sorted(finding.id for finding in findings)
    # The trace drops a repeated event, so Claude's side is counted too. The one more is the request that the kill cut.
    calls = [*night.killed.claude.calls, *night.survivor.claude.calls, *claude.calls]
    assert sum(task_of(body) == "judge" for body in calls) == RUNS * FINDINGS_A_RUN + 1
    spent = night.store.ledger.total()
    assert (spent.calls, spent.unsettled_calls) == (len(calls), 1)


def test_both_workers_search_the_library_that_a_third_home_added(night):
    assert [len(finished_by(worker)) for worker in (night.killed, night.survivor)] == [1, RUNS - 2]
    for worker in (night.killed, night.survivor):
        for run_id in finished_by(worker):
            assert {c.raw_excerpt for c in night.store.runs.result(run_id).citations} == {KELP_RESULT, RIVAL_RESULT}
        assert {path.name for path in worker.home.iterdir()} <= {"traces", "prefect", "worker.log"}


def test_a_new_home_replays_and_audits_what_the_workers_ran(night, assay):
    for worker in (night.killed, night.survivor):
        for run_id in finished_by(worker):
            assert assay("audit", run_id, "--json").json()["verdicts_checked"] == FINDINGS_A_RUN
            assert assay("replay", run_id, "--json").json()["trace_id"] == run_id
            for name in (f"traces/{run_id}.jsonl", f"traces/{run_id}.result.json"):
                assert (Settings().home / name).read_text() == (worker.home / name).read_text()


def test_arxivs_interval_holds_across_the_workers(night):
    asked = sorted((r.time, worker.home) for worker in (night.killed, night.survivor) for r in worker.arxiv.requests)
    pauses = [(later - earlier, one != other) for (earlier, one), (later, other) in pairwise(asked)]
    assert min(pause for pause, _ in pauses) >= ARXIV_INTERVAL
    # They did compete: one worker's request was let through as soon as the other's interval was over.
    assert min(pause for pause, between_workers in pauses if between_workers) < 2 * ARXIV_INTERVAL


def test_the_doctor_finds_the_shared_servers_sound(night, assay):
    checks = {check["name"]: check for check in assay("doctor", "--sources", "library", "--json").json()["checks"]}
    assert {check["status"] for check in checks.values()} == {"ok"}
    assert f"Deployments: {len(night.prefect.read_deployments())}." in checks["Prefect server"]["detail"]


def test_a_schedule_fires_by_itself(night, assay):
    night.survivor.arxiv.add("2101.00001", "Urchins", "They graze.", make_pdf(["# Results\n\nUrchins graze at night."]))
    ingest = night.prefect.read_deployment_by_name("arxiv-ingest/default")
    often = DeploymentScheduleCreate(
        schedule=IntervalSchedule(interval=timedelta(seconds=8)),
        parameters={"ids": ["2101.00001"], "collection": "scheduled"},
    )
    [schedule] = night.prefect.create_deployment_schedules(ingest.id, [often])

    def fired():
        return [r for r in night.prefect.read_flow_runs() if r.deployment_id == ingest.id and r.state.is_final()]

    run, *_ = night.survivor.process.until(fired)
    night.prefect.delete_deployment_schedule(ingest.id, schedule.id)
    assert (run.auto_scheduled, run.state_name) == (True, "Completed")
    [found] = assay("search", "nocturnal grazing", "--collection", "scheduled", "-k", 1, "--json").json()
    assert found["source_id"] == "2101.00001"
