import random

import pytest

from assay.calibration.drops import chance_of_so_few
from assay.calibration.figures import Label, estimate
from assay.calibration.measures import brier
from assay.calibration.scoring import refit_calibrators, score_nights
from assay.schemas.calibration import Rating
from assay.schemas.results import Gap
from tests.calibration.nights import OUTAGE, question, result, store_night

NOT_FOUND = Gap(topic="it", detail="Nothing.", category="source_not_found")


@pytest.fixture
def report(assay):
    return lambda *options: assay("calibrate", "report", "--json", *options).json()


def quiz(wrong=0, size=10, **fields):
    return [
        (question(f"Question {number}?", ["kelp"]), result("Bread." if number < wrong else "Kelp.", **fields))
        for number in range(size)
    ]


@pytest.mark.parametrize(
    ("case", "given", "passed", "outcome", "confidence"),
    [
        (question("Q", ["9 degrees"]), result("At 9 Degrees."), True, 1, 0.8),
        (question("Q", ["9 degrees"]), result("Warm."), False, 0, 0.8),
        (question("Q", ["sources"]), result(None), False, 0, None),
        (question("Q", []), result(None), True, 1, None),
        (question("Q", []), result("Warm."), False, 0, 0.8),
        (question("Q"), result("Warm."), None, None, 0.8),
        (question("Q", ["9"]), result(None, status="partial", gaps=[OUTAGE]), None, None, None),
        (question("Q", ["9"]), result(None, gaps=[OUTAGE]), None, None, None),
        (question("Q", raises=["budget_exhausted"]), result("Warm."), False, None, 0.8),
        (question("Q", raises=["scope_exceeded"]), result(None, gaps=[NOT_FOUND]), True, None, None),
    ],
)
def test_an_answer_is_scored_only_where_the_truth_is_known(store, case, given, passed, outcome, confidence):
    store_night(store, "monday", (case, given))
    [night] = score_nights(store)
    assert [(score.passed, score.outcome, score.confidence) for score in night.scores] == [
        (passed, outcome, confidence)
    ]
    assert len(night.examples) == (outcome is not None and confidence is not None)


def test_a_rating_outranks_answer_strings_and_each_origin_shows(store, report):
    night = store_night(store, "monday", *quiz(size=2))
    store.calibration.rate([Rating(trace_id=night.trials[0].trace_id, value=0.3, origin="sheet.csv")])
    [figures] = report()["figures"]
    assert figures["origins"] == {"a person's rating": 1, "answer strings in mine.csv": 1}
    assert figures["brier"] == {"value": 0.145, "low": None, "high": None}


def test_figures_are_kept_apart_by_model_and_from_the_regression_check(store, report):
    store_night(store, "monday", *quiz(wrong=5))
    store_night(store, "tuesday", *quiz(wrong=5))
    store_night(store, "tuesday", *quiz(model_id="large"), engine="claude")
    store_night(store, "tuesday", *quiz(wrong=10), regression=True)
    figures = report()["figures"]
    assert [(each["labels"], each["brier"]["value"]) for each in figures] == [(10, 0.34), (10, 0.04), (10, 0.64)]
    half = figures[0]
    assert half["calibration_error"]["value"] == half["by_category"][0]["bias"]["value"] == 0.3
    assert [(band["low"], band["right"]["value"]) for band in half["rubric"]] == [(0.8, 0.5)]
    assert [(point["night"], point["passed"]) for point in half["trend"]] == [("monday", 5), ("tuesday", 5)]
    assert len(report("--night", "monday")["figures"]) == 1


def test_nothing_is_fitted_on_the_regression_check(store):
    store_night(store, "monday", *quiz(wrong=3), regression=True)
    assert refit_calibrators(store, score_nights(store)) == []


def test_repeats_of_a_question_do_not_narrow_the_interval():
    labels = [Label(f"Q{number}", "", 0.8, number % 2, "") for number in range(10)]
    once = estimate(labels, brier)
    assert once.low < once.value < once.high
    assert estimate(labels * 5, brier) == once


def test_outcomes_that_are_all_the_same_get_no_interval():
    assert estimate([Label(f"Q{number}", "", 0.8, 1, "") for number in range(6)], brier).low is None


def test_with_one_earlier_night_the_test_is_mcnemars():
    assert chance_of_so_few([(False, [True])] * 5 + [(True, [False])] + [(True, [True])] * 9) == pytest.approx(7 / 64)


def test_noise_is_called_a_drop_on_at_most_one_night_in_a_hundred():
    rng = random.Random(0)

    def night():
        results = ([rng.random() < rate for _ in range(8)] for rate in (0.3, 0.5, 0.8, 0.95) * 5)
        return [(now, before) for now, *before in results]

    assert sum(chance_of_so_few(night()) < 0.01 for _ in range(1000)) <= 10


@pytest.mark.parametrize(
    ("tonight", "options", "status"),
    [
        (quiz(wrong=2), {}, "complete"),
        (quiz(wrong=8), {}, "failed"),
        (quiz(wrong=8, gaps=[OUTAGE]), {}, "complete"),
        (quiz(wrong=1), {"regression": True}, "failed"),
        ([(quiz()[0][0], None), *quiz()[1:]], {"regression": True}, "failed"),
        ([(quiz()[0][0], None), *quiz()[1:]], {}, "partial"),
        (quiz(wrong=1), {"regression": True, "engine": "claude"}, "complete"),
    ],
)
def test_only_a_real_drop_fails_a_night_and_it_names_the_questions(store, report, tonight, options, status):
    store_night(store, "monday", *quiz(), **options)
    store_night(store, "tuesday", *tonight, **options)
    found = report()
    assert found["status"] == status
    assert ("Question 0?" in found["summary"]) == (status == "failed")


def test_a_night_is_not_compared_with_another_engines(store, report):
    store_night(store, "monday", *quiz(), engine="claude")
    store_night(store, "tuesday", *quiz(wrong=10))
    assert report()["comparisons"] == []


def test_the_report_draws_its_diagram_and_keeps_questions_as_text(assay, store, tmp_path):
    store_night(store, "monday", *quiz(wrong=5), (question("<img src=x> | [bold]?"), result("Yes.", 0.37)))
    shown = assay("calibrate", "report", "--output", path := tmp_path / "report.md").out
    written = path.read_text(encoding="utf-8")
    bar = f"0.8 to 0.9  {'█' * 15}{'·' * 9}|{'·' * 5}  said 80%, right 50% of 10"
    assert (bar in shown, bar in written) == (True, True)
    assert "<img src=x> | [bold]?" in shown
    assert "<img" not in written
    assert "0.37" not in shown
