"""Finds the calibrator for a kind of record and a model, and applies it."""

from functools import cache
from pathlib import Path

from assay.gate.confidence import finding_confidence
from assay.schemas.base import Record
from assay.schemas.calibrators import Calibrator, RecordKind
from assay.schemas.findings import Finding, Stance
from assay.schemas.results import Result
from assay.store import Store
from assay.store.memos import Memos

Features = dict[str, float]

SHIPPED = Path(__file__).with_name("claims_calibrator.json")
_STANCES: tuple[Stance, ...] = ("supports", "narrows", "contradicts")


class _Adopted(Record):
    calibrator: Calibrator | None = None


def claim_features(finding: Finding) -> Features:
    """None for an engine's finding, a draft's sentence or an untestable claim: labelled claims are none of these."""
    if (
        finding.assay.quotes
        or finding.assay.sentence
        or finding.assay.verdict_imported
        or finding.verdict == "inconclusive"
    ):
        return {}
    strongest = {
        str(stance): max((item.strength for item in finding.evidence(stance)), default=0.0) for stance in _STANCES
    }
    return strongest | {"prior": finding_confidence(finding), "falsified": float(finding.verdict == "falsified")}


def answer_features(result: Result) -> Features:
    """None for an answer that is unfinished or asserts nothing."""
    if result.status != "complete" or not result.uncalibrated_confidence:
        return {}
    return {
        "prior": result.uncalibrated_confidence,
        "fit": result.confidence_factors.query_specificity_match,
        "disputed": float(bool(result.disputes)),
    }


def calibrate_claim(store: Store, model_id: str, finding: Finding) -> None:
    if (features := claim_features(finding)) and (calibrator := in_use(store, "claim", model_id)):
        finding.provenance.confidence, finding.assay.calibrator = calibrator.probability(features), calibrator.label


def calibrate_answer(store: Store, result: Result) -> None:
    if (features := answer_features(result)) and (calibrator := in_use(store, "answer", result.cost_metadata.model_id)):
        result.confidence, result.calibrator = calibrator.probability(features), calibrator.label


def in_use(store: Store, kind: RecordKind, model_id: str) -> Calibrator | None:
    adopted = Memos(store.database, "calibrators").get(f"{kind} {model_id}", _Adopted) or _Adopted()
    return adopted.calibrator or shipped(kind, model_id)


def adopt(store: Store, kind: RecordKind, model_id: str, calibrator: Calibrator | None) -> None:
    Memos(store.database, "calibrators").put(f"{kind} {model_id}", _Adopted(calibrator=calibrator))


@cache
def shipped(kind: RecordKind, model_id: str) -> Calibrator | None:
    calibrator = Calibrator.model_validate_json(SHIPPED.read_bytes())
    return calibrator if (calibrator.kind, calibrator.model_id) == (kind, model_id) else None
