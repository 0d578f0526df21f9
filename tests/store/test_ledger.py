"""Reservations across threads and processes, on each database."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack

import pytest

from assay.errors import BudgetExhaustedError
from assay.runs.budget import Budget
from assay.schemas.base import now
from assay.schemas.costs import Usage
from assay.settings import Settings
from tests.support.paying import paid_run, spend

# Reserves 100 tokens at a time until it is refused, and then dies with all of them open.
RESERVE_AND_DIE = """
import contextlib, os, sys
from assay.errors import BudgetExhaustedError
from assay.runs.budget import Budget
from assay.runs.run import Run
from assay.settings import Settings
from assay.store import Store

settings, held = Settings(), contextlib.ExitStack()
budget = Budget(settings, Run(Store(settings), settings.home, sys.argv[1]))
print(flush=True)
input()
with contextlib.suppress(BudgetExhaustedError):
    while True:
        held.enter_context(budget.reserve("gather", 0, 100))
os._exit(9)
"""


def test_processes_share_one_cap_and_a_dead_ones_reservations_count_as_spent(store):
    run = paid_run(store, budget=3000)
    command = [sys.executable, "-c", RESERVE_AND_DIE, run.id]
    with ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        workers = [stack.enter_context(subprocess.Popen(command, **pipes)) for _ in range(3)]
        for worker in workers:
            worker.stdout.readline()
        for worker in workers:
            worker.stdin.write(b"\n")
    assert [worker.returncode for worker in workers] == [9] * 3
    assert (store.ledger.total().tokens, store.ledger.total().unsettled_calls) == (3000, 30)
    with pytest.raises(BudgetExhaustedError):
        spend(run, "gather", 1)


@pytest.mark.parametrize(("used", "outcome"), [(100, type(None)), (15_000, BudgetExhaustedError)])
def test_a_call_waits_for_a_siblings_reservation_only_if_that_could_make_room(store, used, outcome):
    run = paid_run(store)
    with ThreadPoolExecutor(2) as pool, Budget(Settings(), run).reserve("gather", 0, 15_000) as reservation:
        hopeful, hopeless = (pool.submit(spend, run, "gather", 0, size) for size in (10_000, 20_001))
        assert isinstance(hopeless.exception(timeout=30), BudgetExhaustedError)
        assert not wait([hopeful], timeout=0.05).done
        with store.database.write() as connection:
            reservation.settle(connection, Usage(output_tokens=used))
    assert isinstance(hopeful.exception(), outcome)


def test_calls_are_summed_in_each_way(store):
    first, second = paid_run(store), paid_run(store)
    spend(first, "gather", 1000, 100)
    spend(first, "publish", 500, publish_model="kelp-1")
    spend(second, "gather", 2000)

    def sums(grouping):
        return {name: (spending.tokens, spending.cost_usd) for name, spending in store.ledger.by(grouping).items()}

    assert sums("day") == {now().date().isoformat(): (3600, None)}
    assert sums("model") == {"claude-sonnet-5-6": (3100, 0.007), "kelp-1": (500, None)}
    assert sums("run") == {first.id: (1600, None), second.id: (2000, 0.004)}
    assert sums("step") == {"gather": (3100, 0.007), "publish": (500, None)}
