"""`assay up` as a guest on the tests' server, and how commands find a server."""

import socket
from datetime import timedelta

import pytest
from prefect import flow, get_client
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.states import Running

from assay.orchestration import crashes
from assay.orchestration.record import recording
from assay.orchestration.session import prefect_home, running_server
from assay.settings import load_settings

DEPLOYMENTS = ["arxiv-ingest/default", "calibration/nightly", "check/default", "recheck/weekly", "research/default"]


@flow(name="research")
def someone_elses():
    """It only shares a name with ours."""


def empty(client):
    for deployment in client.read_deployments():
        client.delete_deployment(deployment.id)
    for pool in client.read_work_pools():
        client.delete_work_pool(pool.name)
    for automation in client.read_automations():
        client.delete_automation(automation.id)


@pytest.fixture
def client():
    with get_client(sync_client=True) as client:
        empty(client)
        yield client
        empty(client)


def contents(client):
    deployments = sorted(f"{client.read_flow(each.flow_id).name}/{each.name}" for each in client.read_deployments())
    return deployments, [p.name for p in client.read_work_pools()], [a.name for a in client.read_automations()]


def schedule_of(client, name):
    [schedule] = client.read_deployment_by_name(name).schedules
    return schedule


def test_a_dry_run_lists_everything_and_creates_nothing(assay, client):
    outcome = assay("up", "--dry-run")
    assert outcome.status == 0
    assert all(f"would create deployment {name}" in outcome.out for name in DEPLOYMENTS)
    assert contents(client) == ([], [], [])


def test_repeating_keeps_the_users_pause_and_choice_of_engine(assay, client):
    assert assay("up", "--no-worker").status == 0
    nightly = client.read_deployment_by_name("calibration/nightly")
    assert nightly.global_concurrency_limit.limit == 1
    assert nightly.schedules[0].parameters == {"engine": "local"}
    client.update_deployment_schedule(nightly.id, nightly.schedules[0].id, active=False)

    assert "needs a key" in assay("up", "--no-worker", "--nightly-engine", "claude").err
    assert "paused, claude engine, which spends money" in assay("up", "--no-worker").out
    schedule = schedule_of(client, "calibration/nightly")
    assert (schedule.active, schedule.parameters) == (False, {"engine": "claude"})
    assert schedule_of(client, "recheck/weekly").parameters == {"engine": "local"}
    assert contents(client) == (DEPLOYMENTS, ["assay"], [crashes.AUTOMATION])


def test_a_named_pool_is_used_as_it_is_and_every_parameter_is_described(assay, client):
    assert "no work pool 'theirs'" in assay("up", "--pool", "theirs").refusal()
    pool = client.create_work_pool(WorkPoolCreate(name="theirs", type="kubernetes", concurrency_limit=7))
    assert "no worker here" in assay("up", "--pool", "theirs").out
    assert client.read_work_pools() == [pool]
    for deployment in client.read_deployments():
        assert (deployment.work_pool_name, deployment.work_queue_name) == ("theirs", "assay")
        for name, field in deployment.parameter_openapi_schema["properties"].items():
            assert field["description"]
            assert {"type", "anyOf", "$ref"} & field.keys(), name


def test_someone_elses_deployment_stops_it_before_any_change(assay, client):
    theirs = client.create_deployment(client.create_flow(someone_elses), "default", entrypoint="lab.py:research")
    assert "research/default that is not Assay's" in assay("up", "--no-worker").refusal()
    assert contents(client) == (["research/default"], [], [])
    assert client.read_deployment(theirs).entrypoint == "lab.py:research"


def test_a_silent_run_that_is_not_assays_is_left_alone(client, monkeypatch):
    monkeypatch.setattr(crashes, "SILENCE", timedelta(0))
    theirs = client.create_flow_run(someone_elses, state=Running())
    crashes.mark_long_silent(client, ["research"])
    assert client.read_flow_run(theirs.id).state_name == "Running"


def test_bad_options_get_one_line(assay, sandbox, monkeypatch):
    monkeypatch.delenv("PREFECT_API_URL")
    assert "Set PREFECT_API_URL" in assay("up", "--pool", "theirs").refusal()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in assay("up", "--port", taken.getsockname()[1]).refusal()


def test_the_record_of_a_server_counts_only_while_it_is_held(sandbox, monkeypatch):
    settings = load_settings()
    prefect_home(settings).mkdir()
    with recording(prefect_home(settings), sandbox.nowhere):
        assert running_server(settings) != sandbox.nowhere
        monkeypatch.delenv("PREFECT_API_URL")
        assert running_server(settings) == sandbox.nowhere
    assert running_server(settings) is None
