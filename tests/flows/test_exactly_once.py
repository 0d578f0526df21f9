"""However a finding's gate is retried, raced or killed, it ends with one verdict, one downgrade and one event."""

import signal
from contextlib import ExitStack

import pytest

from assay.audit import audit
from assay.engines.local import LocalEngine
from assay.flows import research as research_module
from assay.orchestration.launch import run_gate, start_check
from assay.runs.inputs import make_request
from assay.store.findings import FindingStore
from assay.tasks import falsify
from assay.tasks.searching import usable_sources
from tests.support import gate_worker
from tests.support.notes import KELP, QUESTION, TRUE_CLAIM


@pytest.fixture(autouse=True)
def _short_lease(monkeypatch):
    monkeypatch.setenv("ASSAY_LEASE_SECONDS", "2")


@pytest.fixture
def judged(tmp_path, monkeypatch):
    """A file with a line for each time that any process judged a claim."""
    log = tmp_path / "judged"
    log.touch()
    monkeypatch.setattr(LocalEngine, "judge", gate_worker.narrowing_judge(log))
    return log


@pytest.fixture
def run(_short_lease, space, add_notes):
    add_notes(kelp=KELP)
    run = start_check(make_request(space.settings, sources=["library"]), [TRUE_CLAIM])
    usable_sources(space, run).save(run)
    return run


def gated_once(run):
    [finding] = run.store.findings.of_run(run.id)
    assert (finding.verdict, finding.provenance.trust) == ("weakened", "low_confidence")
    assert [event.decision for event in run.store.runs.events(run.id, "gate_run")] == ["weakened"]
    assert audit(run).problems == []
    return finding.verification.attempted_at


def calls(log):
    return len(log.read_text().splitlines())


def failing_once(function, *, after):
    failed = []

    def call(*arguments, **options):
        if failed:
            return function(*arguments, **options)
        failed.append(function(*arguments, **options) if after else None)
        raise ConnectionError("the line dropped")

    return call


@pytest.mark.parametrize("after_the_commit", [False, True])
def test_a_retried_task_gates_once(run, judged, monkeypatch, after_the_commit):
    monkeypatch.setattr(FindingStore, "commit_round", failing_once(FindingStore.commit_round, after=after_the_commit))
    assert run_gate(run.id).status == "complete"
    gated_once(run)
    assert calls(judged) == (1 if after_the_commit else 2)


def test_a_retried_flow_finds_its_run_and_gates_once(space, add_notes, judged, monkeypatch):
    add_notes(kelp=KELP)
    stamps = []

    def publish_after_noting_the_stamp(run_id, **options):
        stamps.append(gated_once(space.run(run_id)))
        return publish(run_id, **options)

    publish = failing_once(research_module.publish, after=False)
    monkeypatch.setattr(research_module, "publish", publish_after_noting_the_stamp)
    result = research_module.research.with_options(retries=1)(QUESTION, sources=["library"])
    assert [run.trace_id for run in space.store.runs.latest()] == [result.trace_id]
    assert stamps == [result.findings[0].verification.attempted_at] * 2
    assert calls(judged) == 1


@pytest.mark.slow
def test_eight_racing_processes_gate_once(run, judged, monkeypatch):
    monkeypatch.setenv("JUDGE_SECONDS", "3")  # Longer than the lease, which must therefore be renewed.
    with ExitStack() as stack:
        arguments = (judged, "never", "gate", run.id, run.finding_id(0))
        workers = [stack.enter_context(gate_worker.start(*arguments)) for _ in range(8)]
        assert [worker.stdout.readline() for worker in workers] == ["ready\n"] * 8
        for worker in workers:
            worker.stdin.close()
        seen = {worker.stdout.read().strip() for worker in workers}
    assert seen == {gated_once(run).isoformat()}
    assert calls(judged) == 1


@pytest.mark.parametrize("moment", ["before", "during", "after"])
@pytest.mark.slow
def test_a_worker_killed_around_its_commit_is_taken_over(space, run, judged, moment):
    finding_id = run.finding_id(0)
    with gate_worker.start(judged, moment, "gate", run.id, finding_id) as worker:
        worker.communicate()
    assert worker.returncode == -signal.SIGKILL
    left = space.store.findings.get(finding_id).verification.attempted_at
    assert (left is not None) == (moment == "after") == bool(space.store.runs.events(run.id, "gate_run"))

    falsify.gate(space, run, finding_id)
    assert left in (None, gated_once(run))
    assert calls(judged) == (1 if moment == "after" else 2)


def test_a_worker_that_lost_its_lease_cannot_commit(space, run, judged, monkeypatch):
    findings, finding_id, judge = space.store.findings, run.finding_id(0), LocalEngine.judge
    winners = []

    def stall_until_overtaken(*arguments):
        monkeypatch.setattr(LocalEngine, "judge", judge)
        with space.store.database.write() as connection:
            connection.exec_driver_sql("UPDATE findings SET lease_owner = NULL")
        winners.append(falsify.gate(space, run, finding_id))
        return judge(*arguments)

    monkeypatch.setattr(LocalEngine, "judge", stall_until_overtaken)
    assert falsify.gate(space, run, finding_id) == winners[0] == findings.get(finding_id)
    assert gated_once(run) == winners[0].verification.attempted_at


def test_a_check_killed_after_two_of_forty_resumes_with_the_other_38(assay, add_notes, judged, tmp_path, monkeypatch):
    add_notes(kelp=KELP)
    claims = tmp_path / "claims.txt"
    claims.write_text("".join(f"Cold water increases kelp growth in tank {number}.\n" for number in range(40)))
    with monkeypatch.context() as patch:
        patch.setenv("ASSAY_GATE_WORKERS", "1")
        with gate_worker.start(
            judged, "third", "assay", "check", "--file", str(claims), "--sources", "library"
        ) as worker:
            worker.communicate()
    [run] = assay("runs", "--json").json()
    assert (run["status"], run["findings_tested"], run["findings"]) == ("partial", 2, 40)
    so_far = assay("replay", run["trace_id"])
    assert (so_far.status, so_far.out.count("UNTESTED")) == (3, 38)

    resumed = assay("resume", run["trace_id"], "--json")
    assert len(resumed.json_lines()) == 40
    assert (resumed.err.count("falsification-gate: run"), resumed.err.count("falsification-gate: skipped")) == (38, 2)
    assert assay("audit", run["trace_id"], "--json").json()["verdicts_checked"] == 40
