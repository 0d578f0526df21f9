"""Records cut down to fit a model's context. Fields keep the names and places that they have in the full records."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator

from assay.schemas.base import Record, is_none
from assay.schemas.findings import Credibility, MifCitation, Provenance, Stance, Status, Verdict
from assay.schemas.results import Citation, ConfidenceFactors, CostMetadata, DiscoveryEvent, Gap, OpenQuestion, Result
from assay.schemas.sources import Passage, SourceName

QUOTES_A_STANCE = 2


class BriefWork(Record):
    title: str
    year: int | None


class BriefQuote(Record):
    source_id: str
    quote: str
    page: int | None
    work: BriefWork


class BriefEvidence(BriefQuote):
    stance: Stance
    credibility: Credibility


class BriefQuery(Record):
    text: str
    source: SourceName
    outcome: str


class BriefClaim(Record):
    text: str
    criterion: str
    verdict: Verdict
    queries: list[BriefQuery]
    evidence: list[BriefEvidence] = Field(description=f"At most {QUOTES_A_STANCE} quotes of each stance")

    @field_validator("evidence")
    @classmethod
    def _weightiest(cls, evidence: list[BriefEvidence]) -> list[BriefEvidence]:
        """Credible quotes come first, since the verdict rests on them."""
        ranked = sorted(evidence, key=lambda item: item.credibility != "credible")
        stances = ("contradicts", "narrows", "supports")
        return [item for stance in stances for item in [e for e in ranked if e.stance == stance][:QUOTES_A_STANCE]]


class BriefVerification(Record):
    verdict: Verdict
    verdict_basis: str
    attempted_at: str | None = Field(None, exclude_if=is_none, description="Absent while the finding is untested")
    disconfirming_evidence: list[str]
    claims: list[BriefClaim]


class BriefHarness(Record):
    dimension: str
    verification: BriefVerification


class BriefAttribution(Record):
    status: str
    detail: str


class BriefStanding(Record):
    status: Status
    support: str
    unmatched_figures: list[str]
    attribution: BriefAttribution | None = Field(None, exclude_if=is_none)


class BriefExtensions(Record):
    harness: BriefHarness
    assay: BriefStanding


class BriefFinding(Record):
    context: Any = Field(alias="@context")
    type: str | list[str] = Field(alias="@type")
    id: str = Field(alias="@id")
    concept_type: str = Field(alias="conceptType")
    content: str
    created: str
    citations: list[MifCitation]
    provenance: Provenance
    extensions: BriefExtensions


class BriefDispute(Record):
    summary: str
    one_side: list[BriefQuote]
    other_side: list[BriefQuote]
    finding_ids: list[str]


class BriefResult(Record):
    question: str
    status: Literal["complete", "partial"]
    answer: str
    findings: list[BriefFinding]
    disputes: list[BriefDispute]
    citations: list[Citation]
    gaps: list[Gap]
    discovery_events: list[DiscoveryEvent]
    open_questions: list[OpenQuestion]
    confidence: float
    calibrator: str
    confidence_factors: ConfidenceFactors
    cost_metadata: CostMetadata
    searched: str
    trace_id: str

    @classmethod
    def of(cls, result: Result) -> Self:
        ranked = result.model_copy(deep=True)
        for finding in ranked.findings:
            for claim in finding.verification.claims:
                claim.evidence.sort(key=lambda item: -item.strength)
        return cls.model_validate(ranked.model_dump(mode="json"))


class BriefPassage(Record):
    source_id: str
    title: str
    year: int | None
    locator: str
    section: str | None
    page: int | None
    header: str
    text: str
    score: float

    @classmethod
    def of(cls, passage: Passage) -> Self:
        return cls.model_validate(passage.work.model_dump() | passage.model_dump())
