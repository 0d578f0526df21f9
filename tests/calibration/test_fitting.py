import random

import pytest

from assay.calibration.calibrators import SHIPPED, calibrate_answer, calibrate_claim, in_use
from assay.calibration.fitting import Example, contest, refit
from assay.calibration.measures import brier, calibration_error
from assay.engines.local import LocalEngine
from assay.schemas.calibrators import Calibrator
from assay.schemas.findings import Finding, MifCitation
from assay.schemas.results import ConfidenceFactors, CostMetadata, Result
from assay.tasks.workspace import workspace

LOCAL = Calibrator.model_validate_json(SHIPPED.read_bytes()).model_id


def answers(count, chance, model_id="model", seed=0):
    """Answers whose stated confidence is 0.9, and which are right by `chance`."""
    dice, features = random.Random(seed), {"prior": 0.9, "fit": 1.0, "disputed": 0.0}
    shared = {"kind": "answer", "model_id": model_id, "features": features, "origin": "ratings"}
    return [Example(**shared, group=f"q{number}", outcome=dice.random() < chance) for number in range(count)]


def result(model_id, confidence=0.9):
    factors = ConfidenceFactors.model_construct(query_specificity_match=1.0)
    cost = CostMetadata.model_construct(model_id=model_id)
    confidences = {"confidence": confidence, "uncalibrated_confidence": confidence}
    return Result.model_construct(status="complete", confidence_factors=factors, cost_metadata=cost, **confidences)


def claim(verdict):
    cited = MifCitation(citation_type="other", role="source", title="The claim", url="urn:x:1")
    finding = Finding(id="urn:mif:1", content="Kelp grows.", citations=[cited])
    finding.verification.verdict = verdict
    return finding


def test_the_measures_match_worked_examples():
    pairs = [(0.9, 1), (0.9, 0), (0.2, 0), (1.0, 1)]
    assert brier(pairs) == pytest.approx((0.01 + 0.81 + 0.04) / 4)
    assert calibration_error(pairs) == pytest.approx((0.8 + 0.2) / 4)


def test_overconfidence_is_corrected_for_its_own_model_and_kind_alone(space):
    rated = answers(80, chance=0.4)
    [fit] = refit(space.store, rated)
    mine, other, abstained = result("model"), result("another"), result("model", confidence=0)
    for each in (mine, other, abstained):
        calibrate_answer(space.store, each)
    assert fit.adopted
    assert mine.confidence == pytest.approx(sum(each.outcome for each in rated) / 80, abs=0.01)
    assert "80 labelled answers (ratings)" in mine.calibrator
    assert [(each.confidence, each.calibrator) for each in (other, abstained)] == [
        (0.9, "uncalibrated"),
        (0, "uncalibrated"),
    ]
    assert in_use(space.store, "claim", "model") is None


@pytest.mark.parametrize("seed", range(5))
def test_confidence_that_is_already_right_is_left_alone(seed):
    assert contest(answers(100, chance=0.9, seed=seed), None)[0] is None


def test_repeats_do_not_add_up_to_enough_labels():
    winner, reason = contest(answers(20, chance=0.4) * 30, None)
    assert winner is None
    assert reason.startswith("20 are labelled")


def test_a_calibrator_that_newer_labels_do_not_bear_out_is_withdrawn(space):
    refit(space.store, answers(80, chance=0.4))
    refit(space.store, answers(80, chance=0.9))
    assert in_use(space.store, "answer", "model") is None


def test_the_shipped_calibrator_is_for_tested_claims_on_the_default_models(space, monkeypatch):
    assert LocalEngine(space.library).model_id == LOCAL
    monkeypatch.setenv("ASSAY_RERANKER_MODEL", "another/reranker")
    changed = LocalEngine(workspace().library).model_id
    named = []
    for verdict, model_id in (("survived", LOCAL), ("inconclusive", LOCAL), ("survived", changed)):
        calibrate_claim(space.store, model_id, finding := claim(verdict))
        named.append("SciFact" in finding.assay.calibrator)
    assert named == [True, False, False]
