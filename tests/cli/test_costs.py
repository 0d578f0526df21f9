import re

import pytest

from assay.runs.budget import Budget
from assay.settings import Settings
from tests.support.cli import in_subprocess
from tests.support.paying import paid_run, spend


@pytest.fixture
def run():
    """A settled, a failed, an unsettled and an unpriced call."""
    run = paid_run()
    budget = Budget(Settings(), run)
    spend(run, "gather", 1000, 100)
    with budget.reserve("gather", 1000, 100) as reservation, run.store.database.write() as connection:
        reservation.release(connection)
    with budget.reserve("falsify", 0, 1000):
        spend(run, "publish", 500, publish_model="kelp-1")
    return run


def test_with_no_calls_it_says_so(assay):
    assert "No paid calls yet" in assay("costs").err
    report = assay("costs", "--json").json()
    assert (report["total"]["cost_usd"], report["by_day"]) == (0, [])


def test_all_four_sums_show_failed_unsettled_and_unpriced_calls(assay, run):
    lines = [" ".join(line.split()) for line in assay("costs").out.splitlines()]
    assert [line.split()[0] for line in lines if "CALLS" in line] == ["DAY", "MODEL", "RUN", "STEP"]
    assert {
        "gather 2 1 0 1,000 0 100 $0.0030",
        "falsify 1 0 1 0 0 1,000 $0.0100",
        "kelp-1 1 0 0 500 0 0 unpriced",
        f"{run.id} 4 1 1 1,500 0 1,100 $0.0130 + 1 unpriced call",
    } <= set(lines)


@pytest.mark.usefixtures("run")
def test_json_gives_one_grouping_and_no_cost_for_an_unpriced_model(assay):
    report = assay("costs", "--by", "model", "--json").json()
    assert list(report) == ["total", "by_model"]
    assert {row["model"]: row["cost_usd"] for row in report["by_model"]} == {"claude-sonnet-5-6": 0.013, "kelp-1": None}
    assert (report["total"]["cost_usd"], report["total"]["priced_cost_usd"]) == (None, 0.013)


@pytest.mark.usefixtures("run")
def test_it_imports_nothing_heavy():
    outcome = in_subprocess("costs", python_options=("-X", "importtime"))
    assert "Total" in outcome.out
    assert not re.search(r"\| +(anthropic|prefect|torch|chromadb)\b", outcome.err)
