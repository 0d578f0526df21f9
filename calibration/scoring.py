"""Holds what a night's runs returned against what is known: answer strings, labels and people's ratings."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache

from assay.calibration.fitting import Example, answer_example, claim_example, refit
from assay.calibration.matching import states_answer
from assay.schemas.calibration import Case, Night, Rating, Score, Trial
from assay.schemas.findings import Finding, Verdict
from assay.schemas.results import Result
from assay.schemas.runs import RunSummary
from assay.store import Store

RATING_ORIGIN = "a person's rating"
# An overstated claim is not true as it stands. One that cannot be tested is neither true nor false.
_TRUTH: dict[Verdict | None, float] = {"survived": 1.0, "weakened": 0.0, "falsified": 0.0}


@dataclass(frozen=True)
class Scored:
    night: Night
    scores: list[Score]
    examples: list[Example]


def score_nights(store: Store) -> list[Scored]:
    """The earliest first. Scores are never stored, so a resumed run or a new rating counts at once."""
    ratings = store.calibration.ratings()
    return [_score_night(store, night, ratings) for night in store.calibration.nights()]


def refit_calibrators(store: Store, history: list[Scored]) -> list[str]:
    """Says what came of each."""
    examples = [example for each in history if not each.night.is_regression for example in each.examples]
    return [fit.summary for fit in refit(store, examples)]


def _score_night(store: Store, night: Night, ratings: Mapping[str, Rating]) -> Scored:
    runs, result_of = store.runs.of_night(night.id), cache(store.runs.result)
    scores, examples = [], []
    for trial in night.trials:
        result = result_of(trial.trace_id)
        finding = result.findings[trial.position] if result and trial.case.kind == "claim" else None
        if result and finding and finding.attempted:
            score = _score_claim(trial, result, finding)
        elif result and not finding and result.status == "complete":
            score = _score_answer(trial, result, ratings.get(trial.trace_id), night.request.engine == "local")
        else:
            score = _unfinished(trial, runs.get(trial.trace_id), result)
        scores.append(score)
        if result and score.confidence is not None and score.outcome is not None and score.outcome_origin:
            label = (score.outcome, score.outcome_origin)
            model_id = result.cost_metadata.model_id
            examples.append(claim_example(finding, model_id, *label) if finding else answer_example(result, *label))
    return Scored(night, scores, examples)


def _score_claim(trial: Trial, result: Result, finding: Finding) -> Score:
    outcome, passed = _TRUTH.get(trial.case.verdict), finding.verdict == trial.case.verdict
    return Score(
        **dict(trial),
        status="complete",
        detail=finding.verdict if passed else f"{finding.verdict}, not {trial.case.verdict}",
        model_id=result.cost_metadata.model_id,
        calibrator=finding.assay.calibrator,
        confidence=finding.provenance.confidence,
        passed=passed,
        outcome=outcome,
        outcome_origin=None if outcome is None else f"verdicts in {trial.case.origin}",
        outage=_had_outage(result),
    )


def _score_answer(trial: Trial, result: Result, rating: Rating | None, is_local: bool) -> Score:
    case, asserted = trial.case, "\n".join(_asserted(result))
    passed, detail = _check_stress(case, result, is_local) if case.raises else _check_answer(case, asserted)
    if _had_outage(result) and not asserted:
        passed, detail = None, "no answer, with a source down"
    score = Score(
        **dict(trial),
        status="complete",
        detail=detail,
        model_id=result.cost_metadata.model_id,
        calibrator=result.calibrator,
        confidence=result.confidence if asserted else None,
        passed=passed,
        outage=_had_outage(result),
    )
    if rating:
        score.outcome, score.outcome_origin = rating.value, RATING_ORIGIN
    elif case.answers is not None and passed is not None:
        score.outcome, score.outcome_origin = float(passed), f"answer strings in {case.origin}"
    return score


def _check_answer(case: Case, asserted: str) -> tuple[bool | None, str]:
    if case.answers is None:
        return None, "answered" if asserted else "no answer"
    if not case.answers:
        return not asserted, "answered, though there is no answer" if asserted else "rightly no answer"
    if states_answer(asserted, case.answers):
        return True, "has the answer"
    return False, f"{'lacks' if asserted else 'no answer; expected'} {' or '.join(map(repr, case.answers))}"


def _check_stress(case: Case, result: Result, is_local: bool) -> tuple[bool, str]:
    raised: set[str] = {*(gap.category for gap in result.gaps), *(event.type for event in result.discovery_events)}
    if is_local and "source_not_found" in raised:
        raised.add("scope_exceeded")  # The local engine cannot tell why nothing was found.
    if missing := [name for name in case.raises if name not in raised]:
        return False, f"did not raise {' and '.join(missing)}"
    return True, "raised what it should"


def _asserted(result: Result) -> Iterator[str]:
    """The answer's statements and the quotes that they cite. What is in quarantine is no part of it."""
    excerpts = {citation.number: citation.raw_excerpt for citation in result.citations}
    for statement in (statement for statement in result.statements if statement.finding_ids):
        yield statement.text
        yield from (excerpts[number] for number in statement.citations)


def _had_outage(result: Result) -> bool:
    return any(gap.category == "access_denied" for gap in result.gaps)


def _unfinished(trial: Trial, run: RunSummary | None, result: Result | None) -> Score:
    if run is None:
        return Score(**dict(trial), status="not_run", detail="not run")
    if run.status == "failed":
        return Score(**dict(trial), status="failed", detail=run.error or "failed")
    causes = (gap.detail for gap in (result.gaps if result else []) if gap.category != "contradictory_sources")
    return Score(**dict(trial), status="partial", detail=next(causes, "interrupted"))
