import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import get_args

import pytest

from assay.engines.claude.caller import Caller
from assay.errors import BudgetExhaustedError, InputError, ModelError
from assay.runs.budget import Budget, Role
from assay.settings import Settings
from tests.support.anthropic_server import AnthropicServer, fails, refuses, says, uses
from tests.support.http_server import HTML_PAGE
from tests.support.paying import GOOD, SEARCH, Label, answered, paid_run, spend
from tests.support.records import finding


def caps(run, **settings):
    budget = Budget(Settings(**settings), run)
    return [*map(budget.token_cap, get_args(Role)), budget.cost_cap]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"depth": "shallow"}, [5_000, 48_000, 40_000, 20_000, 1.5]),
        ({}, [20_000, 72_000, 40_000, 24_000, 3]),
        ({"depth": "deep"}, [60_000, 140_000, 40_000, 32_000, 6]),
        ({"budget": 1_000, "max_cost": 9}, [1_000, 72_000, 40_000, 24_000, 9]),
        ({"budget": 100_000}, [100_000, 232_000, 40_000, 24_000, 3]),
    ],
)
def test_caps_follow_the_request(fields, expected):
    assert caps(paid_run(**fields)) == expected


def test_the_gate_pools_its_findings_allowances_and_the_factor_spares_gather():
    run = paid_run()
    run.commit_findings([finding(id=f"urn:mif:test:{number}") for number in range(3)])
    assert caps(run, allowance_factor=2) == [20_000, 144_000, 240_000, 48_000, 3]


def test_a_spent_gather_budget_leaves_the_other_steps_theirs_and_can_be_raised():
    run = paid_run(budget=1000)
    budget = Budget(Settings(), run)
    spend(run, "gather", 0, 1000)
    with pytest.raises(BudgetExhaustedError, match=r"gather budget of 1,000 tokens has 0 left.*--budget"):
        spend(run, "gather", 1)
    spend(run, "publish", 0, 24_000)
    with pytest.raises(BudgetExhaustedError, match=r"publish allowance.*ASSAY_ALLOWANCE_FACTOR"):
        spend(run, "publish", 1)
    run.request = run.request.model_copy(update={"budget": 2200})
    assert (budget.most_input("gather", 100), budget.most_output("gather", 1000)) == (1000, 100)
    assert (budget.spent().tokens, budget.spent().calls, budget.spent("gather").tokens) == (25_000, 2, 1000)


def test_gather_gets_a_fifth_of_the_cost_cap_and_the_run_no_more_than_all():
    run = paid_run(max_cost=0.1)
    with pytest.raises(BudgetExhaustedError, match=r"Gather's share.*--max-cost"):
        spend(run, "gather", 0, 2001)
    spend(run, "gather", 0, 1999)
    spend(run, "synthesize", 0, 8000)
    with pytest.raises(BudgetExhaustedError, match=r"cost cap of \$0.10.*--max-cost"):
        spend(run, "publish", 0, 2)


def test_a_reservation_is_at_the_dearest_rate_that_its_margin_can_reach():
    budget = Budget(Settings(claude_model="claude-haiku-5-5"), paid_run(depth="deep"))
    with budget.reserve("synthesize", 95_000, 1000):
        assert budget.spent().cost_usd == pytest.approx((104_500 * 0.5 * 1.25 + 1000 * 2.5) / 1e6)


def test_an_unpriced_model_keeps_the_token_caps_and_has_no_cost():
    run = paid_run()
    spend(run, "publish", 10)
    spend(run, "gather", 15_000, gather_model="kelp-1")
    assert Budget(Settings(), run).spent().cost_usd is None
    with pytest.raises(BudgetExhaustedError):
        spend(run, "gather", 5_000, gather_model="kelp-1")
    with pytest.raises(InputError, match="--max-cost"):
        spend(paid_run(max_cost=1), "gather", 1, gather_model="kelp-1")


def test_a_thread_does_not_wait_for_its_own_reservation():
    run = paid_run()
    with Budget(Settings(), run).reserve("gather", 0, 15_000), pytest.raises(BudgetExhaustedError):
        spend(run, "gather", 0, 15_000)


def arbitrary_reply(seed, body):
    chance = random.Random(f"{seed}{body}")
    words = "kelp " * int(3000 ** chance.random())
    usual = uses(("search", {"query": words[:300]})) if "tools" in body else says(GOOD | {"quote": words})
    return chance.choices([usual, says(words), refuses(), fails(529), HTML_PAGE], [16, 2, 1, 1, 1])[0]


def work_until_stopped(caller, role, chance):
    messages = [{"role": "user", "content": f"Question {chance.random()}"}]
    system, max_tokens = "Be careful. " * chance.choice([1, 400]), chance.randint(100, 1500)
    for _ in range(40):
        text = f"{chance.random()} " + "kelp " * int(8000 ** chance.random())
        with suppress(ModelError):
            if role == "gather":
                turn = caller.converse(role, system=system, messages=messages, tools=[SEARCH], max_tokens=max_tokens)
                messages += answered(turn, text) if turn.tool_calls else [{"role": "user", "content": text}]
            else:
                caller.structured(role, system=system, prompt=text, schema=Label, max_tokens=max_tokens)


@pytest.mark.parametrize(("seed", "max_cost"), list(enumerate([None, 0.04, 0.08, None, 0.12, 0.06])))
def test_no_cap_is_passed_by_parallel_tasks_with_arbitrary_sizes(seed, max_cost, monkeypatch):
    # A model for each role, so that the server's own bill can be split by role. Dollars are in, out and cache read.
    models = {"gather": ("claude-sonnet-5-6", 2, 10, 0.1), "falsify": ("claude-opus-5-5", 4, 20, 0.2)}
    settings = Settings(falsify_model=models["falsify"][0], allowance_factor=0.4, claude_max_wait=0)
    run, roles = paid_run(budget=8000, max_cost=max_cost), ["gather"] * 2 + ["falsify"] * 5
    with AnthropicServer() as claude, ThreadPoolExecutor(len(roles)) as pool:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", claude.url)
        claude.brain, claude.count_accuracy = lambda body: arbitrary_reply(seed, body), 0.91
        caller = Caller(settings, run, claude.key)
        tasks = [pool.submit(work_until_stopped, caller, r, random.Random(f"{seed}:{n}")) for n, r in enumerate(roles)]
        outcomes = {type(task.exception()) for task in tasks}
    assert outcomes - {type(None)} == {BudgetExhaustedError}

    tokens, dollars = Counter(), Counter()
    for body, usage in claude.billed:
        role = "gather" if "tools" in body else "falsify"
        _, plain, output, read = models[role]
        rates = {"input": plain, "output": output, "cache_read_input": read, "cache_creation_input": plain * 1.25}
        tokens[role] += sum(usage[f"{kind}_tokens"] for kind in rates)
        dollars[role] += sum(usage[f"{kind}_tokens"] * rate for kind, rate in rates.items()) / 1e6
    budget = Budget(settings, run)
    assert tokens.total() > 0
    assert tokens["gather"] <= budget.spent("gather").tokens <= 8000
    assert tokens["falsify"] <= budget.spent("falsify").tokens <= 16_000
    assert dollars.total() - 1e-9 <= budget.spent().cost_usd <= (max_cost or 3)
    assert dollars["gather"] <= (max_cost or 3) / 5
    assert budget.spent().calls == len(claude.calls)
