"""How a flow finds its stored run, how it shows in Prefect's UI, and how it ends."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

import httpx
from prefect import State, get_client, get_run_logger
from prefect.artifacts import create_markdown_artifact
from prefect.events import emit_event
from prefect.runtime import flow_run
from prefect.states import Completed, Failed
from prefect.task_runners import ThreadPoolTaskRunner

from assay.errors import AssayError
from assay.progress import log
from assay.reports.artifacts import answer_markdown, verdicts_markdown
from assay.reports.escaping import markdown_text
from assay.runs.claims import describe_claims
from assay.runs.run import Run
from assay.schemas.requests import Request
from assay.schemas.results import Result
from assay.settings import load_settings
from assay.tasks.policy import StepError, cause_of, explain, short
from assay.tasks.pulse import beating, showing_life
from assay.tasks.workspace import workspace

P = ParamSpec("P")
R = TypeVar("R")

# Prefect's own heartbeat does not say whose flow it is, and an automation must leave other people's runs alone.
HEARTBEAT = "assay.flow-run.heartbeat"
FINISHED = "assay.flow-run.finished"


def attended(function: Callable[P, R]) -> Callable[P, R]:
    """Goes under `@flow`. The run sends heartbeats, and fails with a message that says how to go on.

    The flow's caller still gets the exception that was first raised.
    """

    @wraps(function)
    def attend(*args: P.args, **kwargs: P.kwargs) -> Any:
        emit = partial(emit_event, resource={"prefect.resource.id": f"prefect.flow-run.{flow_run.id}"})
        try:
            with beating(lambda: emit(HEARTBEAT)):
                outcome: Any = function(*args, **kwargs)
        except StepError as error:
            outcome = Failed(message=str(error), data=cause_of(error))
        except Exception as error:  # noqa: BLE001 (it becomes the run's state, and is raised to the caller)
            message = explain(f"{flow_run.flow_name} failed", error)
            get_run_logger().error("%s", message, exc_info=not isinstance(error, AssayError))
            outcome = Failed(message=message, data=error)
        emit(FINISHED)
        return outcome

    return attend


def after(*upstream: object) -> list[Any]:
    """For `wait_for`: futures and states, which are the graph's edges even when a step returned nothing."""
    return list(upstream)


def run_name() -> str:
    """The question or claims. A flow run whose own id is not the stored run's also shows that run's id."""
    given = flow_run.parameters
    if run_key := given.get("run_key"):
        with suppress(AssayError):  # The flow itself reports an id that is not known.
            run = workspace().run(run_key)
            return f"{short(run.summary.subject)} ({run.id[:8]})"
    return short(given.get("question") or describe_claims(given.get("claims") or [""])) or short(run_key or "empty")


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
    if run.summary.status == "failed":
        run.store.runs.set_status(run.id, "partial")
    try:
        with showing_life(run.store, run.id):
            yield
    except Exception as error:
        cause = cause_of(error)
        run.store.runs.set_status(run.id, "failed", str(cause) or type(cause).__name__)
        run.write_files()
        raise


def final_state(result: Result) -> Result | State[Result]:
    """A partial run has a state of its own, so that it does not look like a clean one."""
    _show(result)
    if result.status == "complete":
        return result
    tested = sum(finding.attempted for finding in result.findings)
    causes = (gap.detail for gap in result.gaps if gap.category in ("access_denied", "budget_exhausted"))
    message = (
        f"Not everything could be searched or tested: {tested} of {len(result.findings)} findings have a verdict. "
        f"{next(causes, '')} Retry the flow run, or finish it with `assay resume {result.trace_id}`."
    )
    return Completed(name="Partial", message=message, data=result)


def _show(result: Result) -> None:
    description = markdown_text(short(result.question))
    try:
        if result.status == "partial":  # The UI draws every state that is not a failure in the same green.
            with get_client(sync_client=True) as client:
                client.set_flow_run_name(flow_run.id, f"PARTIAL: {flow_run.name}")
        if result.findings:
            create_markdown_artifact(verdicts_markdown(result), key="assay-verdicts", description=description)
        if workspace().run(result.trace_id).summary.kind == "ask":
            create_markdown_artifact(answer_markdown(result), key="assay-answer", description=description)
    except httpx.HTTPError as error:  # The result is stored, so the run has not failed.
        for logger in (log, get_run_logger()):
            logger.warning("Prefect did not take the run's artifacts (%s).", type(error).__name__)
