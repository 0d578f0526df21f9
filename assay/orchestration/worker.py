"""Runs Prefect's process worker in this process, and ends its runs when it stops."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from uuid import UUID

import psutil
from prefect.workers.process import ProcessWorker

from assay.errors import AssayError
from assay.orchestration.deployments import QUEUE

POLL_SECONDS = 0.2
_FLOW_RUN_VARIABLE = "PREFECT__FLOW_RUN_ID"


def work(pool: str, limit: int, should_stop: Callable[[], bool]) -> set[UUID]:
    """Takes runs from Assay's queue alone, until told to stop. Returns the flow runs that were under way then."""
    worker = ProcessWorker(pool, [QUEUE], limit=limit, create_pool_if_not_found=False)
    return asyncio.run(_work(worker, should_stop))


async def _work(worker: ProcessWorker, should_stop: Callable[[], bool]) -> set[UUID]:
    working = asyncio.create_task(worker.start(printer=lambda *_: None))
    while not working.done() and not should_stop():
        await asyncio.sleep(POLL_SECONDS)
    # The loop is held up on purpose, so that the worker takes no new run in the place of one that ends.
    interrupted = _end_runs()
    working.cancel()
    try:
        await working
    except asyncio.CancelledError:
        pass
    except Exception as error:
        raise AssayError(f"The worker stopped ({error}). Check that the server answers, and start it again.") from error
    finally:
        interrupted |= _end_runs()
    return interrupted


def _end_runs() -> set[UUID]:
    """Each run has a process group of its own, which a Ctrl-C does not reach."""
    runs, processes = set(), set()
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error, KeyError):
            runs.add(UUID(process.environ()[_FLOW_RUN_VARIABLE]))
            processes.update([process, *process.children(recursive=True)])
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()  # The store makes that safe, and a model's thread would not heed anything gentler.
    return runs
