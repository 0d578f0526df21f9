"""Stored nights with made-up results, for tests of what is done with them."""

from uuid import uuid4

from assay.runs.run import Run
from assay.schemas.calibration import Case, Night, Trial
from assay.schemas.requests import Request
from assay.schemas.results import ConfidenceFactors, CostMetadata, Gap, Result, Statement
from assay.settings import load_settings
from tests.support.records import finding

OUTAGE = Gap(topic="arxiv", detail="arXiv is down.", category="access_denied")


def question(text: str, answers: list[str] | None = None, **fields) -> Case:
    return Case(kind="answer", text=text, answers=answers, origin="mine.csv", **fields)


def result(answer: str | None, confidence: float = 0.8, model_id: str = "small", **fields) -> Result:
    """With no answer, it asserts nothing."""
    found = [finding(content=answer)] if answer else []
    factors = ConfidenceFactors(
        num_corroborating_sources=1,
        source_authority="high",
        contradiction_detected=False,
        query_specificity_match=1,
        budget_exhausted=False,
        recency=None,
    )
    cost = CostMetadata(
        tokens_used=0,
        iterations_run=1,
        wall_time_sec=1,
        budget_exhausted=False,
        model_id=model_id,
        estimated_cost_usd=0,
    )
    return Result(
        **{"question": "", "trace_id": "", "status": "complete", "searched": ""} | fields,
        answer=answer or "The sources searched do not answer this question.",
        statements=[Statement(role="finding", text=each.content, finding_ids=[each.id]) for each in found],
        findings=found,
        confidence=confidence if answer else 0,
        uncalibrated_confidence=confidence if answer else 0,
        confidence_factors=factors,
        cost_metadata=cost,
    )


def store_night(store, name: str, *answered: tuple[Case, Result | None], regression=False, engine="local") -> Night:
    """A case with no result has a run that failed."""
    request = Request(sources=["library"], engine=engine)
    night = Night(id=str(uuid4()), name=name, set_name="mine.csv", is_regression=regression, request=request)
    for case, given in answered:
        asked = request.model_copy(update={"question": case.text})
        run = Run.start(store, load_settings().home, str(uuid4()), asked, case.text, night_id=night.id)
        if given:
            store.runs.save_result(given.model_copy(update={"trace_id": run.id, "question": case.text}))
        else:
            store.runs.set_status(run.id, "failed", "The model broke.")
        night.trials.append(Trial(case=case, trace_id=run.id))
    store.calibration.save_night(night)
    return night
