"""What the tasks' Prefect options share."""

from typing import Any

from prefect.cache_policies import NO_CACHE

from assay.errors import BudgetExhaustedError, InputError, ModelError, SourceUnavailableError


def _may_pass(_task: Any, _task_run: Any, state: Any) -> bool:
    """Bad input and a spent budget stay as they are, and sources and models back off by themselves."""
    return not isinstance(state.data, BudgetExhaustedError | InputError | ModelError | SourceUnavailableError)


# The store makes a task safe to repeat. Prefect's cache would only hide a change in it.
RETRIED: dict[str, Any] = {
    "retries": 2,
    "retry_delay_seconds": [1, 4],
    "retry_condition_fn": _may_pass,
    "cache_policy": NO_CACHE,
    "persist_result": False,
}
