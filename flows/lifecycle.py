"""How a flow finds its stored run, and how it ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from prefect import State
from prefect.runtime import flow_run
from prefect.states import Completed
from prefect.task_runners import ThreadPoolTaskRunner

from assay.runs.run import Run
from assay.schemas.requests import Request
from assay.schemas.results import Result
from assay.settings import load_settings
from assay.tasks.workspace import workspace


def bounded_runner() -> Any:
    """Prefect's default starts a thread for every task."""
    settings = load_settings()
    return ThreadPoolTaskRunner(max_workers=max(settings.gate_workers, settings.claude_workers))


def start_run(request: Request, subject: str) -> Run:
    """Keyed by the flow run's id, so that a retry finds it again."""
    space = workspace()
    space.check(request)
    return Run.start(space.store, space.settings.home, str(flow_run.id), request, subject)


@contextmanager
def recording_failure(run: Run) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        run.store.runs.set_status(run.id, "failed", str(error) or type(error).__name__)
        run.write_files()
        raise


def final_state(result: Result) -> Result | State[Result]:
    """A partial run has a state of its own, so that it does not look like a clean one."""
    if result.status == "complete":
        return result
    message = f"Not everything could be searched or tested. Finish it with `assay resume {result.trace_id}`."
    return Completed(name="Partial", message=message, data=result)
