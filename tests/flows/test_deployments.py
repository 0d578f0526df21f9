import shutil
import subprocess
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

import pytest
from prefect import get_client
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.workers.process import ProcessWorker

from tests.support.environment import PREFECT
from tests.support.notes import KELP, KELP_RESULT, QUESTION

REPOSITORY = Path(__file__).parents[2]


def prefect(folder, *arguments):
    command = [*PREFECT, "--no-prompt", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def clone(tmp_path):
    """It has a remote, as a user's has. Prefect reads git only where there is one."""
    folder = tmp_path / "clone"
    folder.mkdir()
    shutil.copy(REPOSITORY / "prefect.yaml", folder)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], ["commit", "-m", "Start"], ["remote", "add", "origin", str(REPOSITORY)]):
        subprocess.run(["git", *author, *command], cwd=folder, capture_output=True, check=True)
    return folder


def settings_of_deployments(client):
    volatile = {"updated", "last_polled", "status"}
    found = client.read_deployments()
    return {
        (each.entrypoint, name): value for each in found for name, value in each.model_dump(exclude=volatile).items()
    }


@contextmanager
def worker(folder):
    """Its output is the test's, so a failure shows it."""
    with subprocess.Popen([*PREFECT, "worker", "start", "--pool", "assay"], cwd=folder) as process:
        try:
            yield
        finally:
            process.kill()  # In a background job it can outlive SIGTERM, and the test would wait for ever.


def test_the_packaged_definitions_are_those_of_the_checkout():
    packaged = files("assay.orchestration") / "deployments.yaml"
    assert packaged.read_text() == (REPOSITORY / "prefect.yaml").read_text()


@pytest.mark.slow
def test_a_deployed_question_is_answered_by_a_worker(assay, add_notes, space, clone, tmp_path, monkeypatch):
    add_notes(kelp=KELP)
    monkeypatch.setenv("ASSAY_SOURCES", "library")
    monkeypatch.setenv("PREFECT_WORKER_QUERY_SECONDS", "1")
    with get_client(sync_client=True) as client:
        # Made here, since `prefect work-pool create` looks for worker types on the internet.
        template = ProcessWorker.get_default_base_job_template()
        client.create_work_pool(WorkPoolCreate(name="assay", type="process", base_job_template=template))
        prefect(clone, "deploy", "--all")
        flows = {client.read_flow(deployment.flow_id).name for deployment in client.read_deployments()}
        assert flows == {"research", "arxiv-ingest", "check", "recheck", "calibration"}
        deployed = settings_of_deployments(client)
        assert assay("up", "--no-worker").status == 0
        assert settings_of_deployments(client) == deployed

        with worker(tmp_path):
            watch = ("--watch", "--watch-interval", "1")
            prefect(clone, "deployment", "run", "research/default", "--param", f"question={QUESTION}", *watch)
        [run] = space.store.runs.latest()
        assert client.read_flow_run(run.trace_id).state_name == "Completed"
    assert KELP_RESULT in space.store.runs.result(run.trace_id).answer
