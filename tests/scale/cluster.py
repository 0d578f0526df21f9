"""Workers that share nothing but addresses. Each has its own arXiv and Claude, so a test can tell who asked."""

import subprocess
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.workers.process import ProcessWorker

from tests.scale.servers import PATIENCE_SECONDS, Process
from tests.support.anthropic_server import AnthropicServer
from tests.support.arxiv_server import ArxivServer
from tests.support.environment import PREFECT
from tests.support.researcher import Researcher

REPOSITORY = Path(__file__).parents[2]
POOL = "assay"


@dataclass
class Worker:
    home: Path
    arxiv: ArxivServer
    claude: AnthropicServer
    process: Process


class Interruptible(Researcher):
    """Holds the first request until the other worker makes its own, so that the two reach arXiv together."""

    def __init__(self, meeting: threading.Barrier, stall_at_judgement: int | None = None):
        self.stalled, self.released = threading.Event(), threading.Event()
        self._meetings = [meeting]
        self._stall_at = stall_at_judgement
        self._judged: list[object] = []

    def gather(self, body):
        if self._meetings:
            self._meetings.pop().wait(PATIENCE_SECONDS)
        return super().gather(body)

    def judge(self, sources, tested, *rest):
        self._judged.append(tested)
        if len(self._judged) == self._stall_at:
            self.stalled.set()
            self.released.wait(PATIENCE_SECONDS)
        return super().judge(sources, tested, *rest)


def deploy(client: SyncPrefectClient) -> None:
    # Made here, since `prefect work-pool create` looks for worker types on the internet.
    template = ProcessWorker.get_default_base_job_template()
    client.create_work_pool(WorkPoolCreate(name=POOL, type="process", base_job_template=template))
    subprocess.run([*PREFECT, "--no-prompt", "deploy", "--all"], cwd=REPOSITORY, timeout=PATIENCE_SECONDS, check=True)
    # Or the tests would depend on the hour at which they run.
    for deployment in client.read_deployments():
        for schedule in deployment.schedules:
            client.delete_deployment_schedule(deployment.id, schedule.id)


@contextmanager
def worker(home: Path, brain: Interruptible, *, limit: int) -> Iterator[Worker]:
    with ExitStack() as stack:
        arxiv, claude = stack.enter_context(ArxivServer()), stack.enter_context(AnthropicServer())
        claude.brain = brain
        stack.callback(brain.released.set)
        env = {
            "ASSAY_HOME": str(home),
            "PREFECT_HOME": str(home / "prefect"),
            "PREFECT_WORKER_QUERY_SECONDS": "1",
            "ASSAY_ARXIV_URL": arxiv.url,
            "ANTHROPIC_BASE_URL": claude.url,
            "ANTHROPIC_API_KEY": claude.key,
        }
        command = [*PREFECT, "worker", "start", "--pool", POOL, "--limit", limit]
        yield Worker(home, arxiv, claude, stack.enter_context(Process(command, home / "worker.log", env=env)))
