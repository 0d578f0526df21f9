"""What every step shares: its retries, its name in Prefect's UI, and its message when it fails."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from prefect import Task
from prefect.cache_policies import NO_CACHE
from prefect.context import TaskRunContext

from assay.errors import AssayError, BudgetExhaustedError, InputError, ModelError, SourceUnavailableError
from assay.tasks.workspace import workspace

P = ParamSpec("P")
R = TypeVar("R")
NAME_CHARS = 80


class StepError(AssayError):
    """Says which step failed, on what, and how to go on. What went wrong is its `__cause__`."""


def cause_of(error: BaseException) -> BaseException:
    return error.__cause__ if isinstance(error, StepError) and error.__cause__ else error


def explain(what: str, error: BaseException, run_id: str | None = None) -> str:
    cause = str(error) if isinstance(error, AssayError) else f"unexpected {type(error).__name__}: {error}"
    resume = f", or use `assay resume {run_id}`" if run_id else ""
    return f"{what}: {cause.rstrip('.')}. Once that is fixed, retry the flow run{resume}. What was done is kept."


def short(text: str) -> str:
    """One printable line that fits a name."""
    line = " ".join("".join(char if char.isprintable() else " " for char in text).split())
    return line if len(line) <= NAME_CHARS else f"{line[: NAME_CHARS - 1]}…"


def _may_pass(_task: Any, _task_run: Any, state: Any) -> bool:
    """Bad input and a spent budget stay as they are, and sources and models back off by themselves."""
    return not isinstance(cause_of(state.data), BudgetExhaustedError | InputError | ModelError | SourceUnavailableError)


# The store makes a task safe to repeat. Prefect's cache would only hide a change in it.
RETRIED: dict[str, Any] = {
    "retries": 2,
    "retry_delay_seconds": [1, 4],
    "retry_condition_fn": _may_pass,
    "cache_policy": NO_CACHE,
    "persist_result": False,
}


def step(name: str) -> Callable[[Callable[P, R]], Task[P, R]]:
    """Makes a task whose runs are named for their finding, paper or question."""

    def run_name(parameters: dict[str, Any]) -> str:
        return f"{name}: {subject}" if (subject := _subject(parameters)) else name

    def decorate(function: Callable[P, R]) -> Task[P, R]:
        @wraps(function)
        def explained(*args: P.args, **kwargs: P.kwargs) -> R:
            try:
                return function(*args, **kwargs)
            except Exception as error:
                if (context := TaskRunContext.get()) is None:
                    raise
                subject = _subject(context.parameters)
                what = f"{name} failed on “{subject}”" if subject else f"{name} failed"
                raise StepError(explain(what, error, context.parameters.get("run_id"))) from error

        options: dict[str, Any] = RETRIED | {"name": name, "task_run_name": run_name}
        return Task(explained, **options)

    return decorate


def _subject(parameters: Mapping[str, Any]) -> str:
    with suppress(AssayError):  # The step itself will meet the same fault, and report it.
        match parameters:
            case {"finding_id": finding_id}:
                return short(workspace().store.findings.content_of(finding_id) or finding_id)
            case {"paper": paper}:
                return short(f"{paper.work.source_id} {paper.work.title}")
            case {"paper_id": paper_id}:
                return short(paper_id)
            case {"run_id": run_id}:
                return short(workspace().run(run_id).summary.subject)
    return ""
