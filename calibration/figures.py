"""What the labels of all nights say of Assay's confidence, for each model and kind of record apart."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean, quantiles
from typing import NamedTuple, TypeVar

from assay.calibration.measures import Pairs, brier, calibration_error
from assay.calibration.scoring import Scored
from assay.schemas.calibration import Band, CategoryBias, Estimate, Figures, Night, Score, TrendPoint

RESAMPLES = 1000
MIN_QUESTIONS_FOR_AN_INTERVAL = 5
DIAGRAM_BANDS = 10
RUBRIC_BANDS = 5

K = TypeVar("K")
T = TypeVar("T")


class Label(NamedTuple):
    question: str
    category: str
    confidence: float
    outcome: float
    origin: str


def all_figures(history: Sequence[Scored]) -> list[Figures]:
    finished = [(each.night, score) for each in history for score in each.scores if score.model_id]
    apart = _grouped(finished, lambda pair: (pair[0].is_regression, pair[1].model_id, pair[1].case.kind))
    return [_figures(alike) for alike in apart.values()]


def estimate(labels: Sequence[Label], measure: Callable[[Pairs], float]) -> Estimate:
    """The bootstrap draws whole questions, since a question's labels on different nights are not independent."""
    questions = [_pairs(repeats) for repeats in _grouped(labels, lambda label: label.question).values()]
    value = round(measure(_pairs(labels)), 4)
    # Outcomes that are all the same would give an interval of almost no width, however few they are.
    if len(questions) < MIN_QUESTIONS_FOR_AN_INTERVAL or len({label.outcome for label in labels}) == 1:
        return Estimate(value=value)
    draw = random.Random(0).choices
    samples = ([pair for pairs in draw(questions, k=len(questions)) for pair in pairs] for _ in range(RESAMPLES))
    low, *_, high = quantiles(map(measure, samples), n=40)
    return Estimate(value=value, low=round(low, 4), high=round(high, 4))


def bands(labels: Sequence[Label], count: int) -> list[Band]:
    """Those of `count` equal bands of confidence that have labels."""
    banded = _grouped(labels, lambda label: min(int(label.confidence * count), count - 1))
    return [
        Band(
            low=index / count,
            high=(index + 1) / count,
            labels=len(inside),
            confidence=round(fmean(label.confidence for label in inside), 4),
            right=estimate(inside, lambda pairs: fmean(outcome for _, outcome in pairs)),
        )
        for index, inside in sorted(banded.items())
    ]


def _figures(alike: list[tuple[Night, Score]]) -> Figures:
    (night, first), labels = alike[0], _labels(score for _, score in alike)
    return Figures(
        kind=first.case.kind,
        engine=night.request.engine,
        model_id=first.model_id or "",
        is_regression=night.is_regression,
        labels=len(labels),
        distinct=len({label.question for label in labels}),
        origins=Counter(label.origin for label in labels),
        calibrators=sorted({score.calibrator for _, score in alike if score.calibrator}),
        brier=estimate(labels, brier) if labels else None,
        calibration_error=estimate(labels, calibration_error) if labels else None,
        reliability=bands(labels, DIAGRAM_BANDS),
        rubric=bands(labels, RUBRIC_BANDS),
        by_category=[
            CategoryBias(category=category, labels=len(inside), bias=estimate(inside, _bias))
            for category, inside in _grouped(labels, lambda label: label.category).items()
        ],
        trend=[_trend_point(tonight) for tonight in _grouped(alike, lambda pair: pair[0].id).values()],
    )


def _trend_point(tonight: list[tuple[Night, Score]]) -> TrendPoint:
    night, scores = tonight[0][0], [score for _, score in tonight]
    labels = _labels(scores)
    return TrendPoint(
        night=night.name,
        set_name=night.set_name,
        checked=sum(score.passed is not None for score in scores),
        passed=sum(bool(score.passed) for score in scores),
        labels=len(labels),
        brier=round(brier(_pairs(labels)), 4) if labels else None,
    )


def _labels(scores: Iterable[Score]) -> list[Label]:
    """A question that turns out the same night after night counts once."""
    found = (
        Label(score.case.text, score.case.category, score.confidence, score.outcome, score.outcome_origin or "")
        for score in scores
        if score.confidence is not None and score.outcome is not None
    )
    return list(dict.fromkeys(found))


def _bias(pairs: Pairs) -> float:
    return fmean(confidence - outcome for confidence, outcome in pairs)


def _pairs(labels: Iterable[Label]) -> Pairs:
    return [(label.confidence, label.outcome) for label in labels]


def _grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: defaultdict[K, list[T]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
