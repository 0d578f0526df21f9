"""Tells a real drop from noise, by pairing each case with itself on earlier nights."""

from collections.abc import Sequence
from statistics import fmean
from typing import get_args

from assay.calibration.scoring import Scored
from assay.schemas.calibration import CaseKind, Comparison, Night, Score

EARLIER_NIGHTS = 7
SIGNIFICANCE = 0.01


def compare(tonight: Scored, earlier: Sequence[Scored]) -> list[Comparison]:
    """Against the latest nights of the same set, engine and sources. A change of model is what this should catch."""
    alike = [each for each in earlier if _series(each.night) == _series(tonight.night)]
    return [found for kind in get_args(CaseKind) if (found := _compare(kind, tonight, alike))]


def chance_of_so_few(cases: Sequence[tuple[bool, Sequence[bool]]]) -> float:
    """Of no more passes than tonight's, if tonight's result for each case were any one of its results.

    An exact permutation test. With one earlier night it is McNemar's.
    """
    chances = [1.0]  # Of no passes, one pass, and so on.
    for now, before in cases:
        rate = fmean([now, *before])
        chances = [
            fails * (1 - rate) + passes * rate for fails, passes in zip([*chances, 0], [0, *chances], strict=True)
        ]
    return min(sum(chances[: sum(now for now, _ in cases) + 1]), 1.0)


def _compare(kind: CaseKind, tonight: Scored, alike: Sequence[Scored]) -> Comparison | None:
    results = _passes(tonight, kind)
    nights = [passes for each in alike if (passes := _passes(each, kind)).keys() & results][-EARLIER_NIGHTS:]
    before = {case: [night[case] for night in nights if case in night] for case in results}
    paired = {case: (passed, before[case]) for case, passed in results.items() if before[case]}
    if not paired:
        return None
    worse = [text for (text, _), (passed, earlier) in paired.items() if not passed and any(earlier)]
    p_value = None if _is_exact(tonight.night) else chance_of_so_few(list(paired.values()))
    return Comparison(
        kind=kind,
        nights=len(nights),
        cases=len(paired),
        passed=sum(passed for passed, _ in paired.values()),
        passed_before=round(sum(fmean(earlier) for _, earlier in paired.values()), 2),
        p_value=p_value,
        is_drop=bool(worse) if p_value is None else p_value < SIGNIFICANCE,
        worse=worse,
    )


def _passes(scored: Scored, kind: CaseKind) -> dict[tuple[str, str], bool]:
    """By each case's text and what it expects."""
    return {
        (score.case.text, score.case.model_dump_json(exclude={"category"})): bool(score.passed)
        for score in scored.scores
        if score.case.kind == kind and _tells(score, scored.night)
    }


def _tells(score: Score, night: Night) -> bool:
    """A miss with a source down says nothing of Assay. A failure with no outside service to blame does."""
    if score.passed is None:
        return score.status == "failed" and _is_exact(night)
    return score.passed or not score.outage


def _is_exact(night: Night) -> bool:
    return night.is_regression and night.request.engine == "local"


def _series(night: Night) -> tuple[object, ...]:
    request = night.request
    return night.set_name, night.is_regression, request.engine, request.depth, request.collection, set(request.sources)
