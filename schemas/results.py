"""The result of a run."""

from typing import Literal, Self

from pydantic import Field

from assay.schemas.base import Record
from assay.schemas.findings import UNCALIBRATED, Finding
from assay.schemas.sources import MAX_QUOTE_CHARS, Quote, Work

GapCategory = Literal[
    "source_not_found", "access_denied", "budget_exhausted", "contradictory_sources", "scope_exceeded"
]


class Citation(Work):
    number: int = Field(description="As the answer shows it, in square brackets")
    raw_excerpt: str = Field(max_length=MAX_QUOTE_CHARS)
    section: str | None
    page: int | None
    confidence: float = Field(ge=0, le=1)
    snapshot_id: str
    start: int

    @classmethod
    def of(cls, quote: Quote, number: int, confidence: float) -> Self:
        place = quote.model_dump(include={"section", "page", "snapshot_id", "start"})
        return cls(**quote.work.model_dump(), **place, number=number, raw_excerpt=quote.quote, confidence=confidence)

    def shows(self, quote: Quote) -> bool:
        return (self.snapshot_id, self.start, self.raw_excerpt) == (quote.snapshot_id, quote.start, quote.quote)


class Gap(Record):
    topic: str
    detail: str
    category: GapCategory


class DiscoveryEvent(Record):
    type: Literal["related_research", "new_source", "contradiction"]
    suggested_researcher: str | None = None
    query: str
    reason: str
    source_locator: str | None = None


class OpenQuestion(Record):
    question: str
    context: str
    priority: Literal["high", "medium", "low"]
    source_locator: str | None = None


class Dispute(Record):
    """Credible works whose own results conflict. Each side has one quote a work."""

    summary: str
    one_side: list[Quote]
    other_side: list[Quote]
    finding_ids: list[str]


class Statement(Record):
    """A line of the answer, and what it rests on."""

    role: Literal["headline", "one_side", "other_side", "finding", "qualifier"]
    text: str
    citations: list[int] = []
    finding_ids: list[str] = []
    written: bool = Field(False, description="An engine's prose, in place of its findings' own words")


class ConfidenceFactors(Record):
    num_corroborating_sources: int
    source_authority: Literal["high", "medium", "low"]
    contradiction_detected: bool
    query_specificity_match: float = Field(ge=0, le=1)
    budget_exhausted: bool
    recency: Literal["current", "recent", "dated"] | None


class CostMetadata(Record):
    tokens_used: int
    iterations_run: int
    wall_time_sec: float
    budget_exhausted: bool
    model_id: str
    estimated_cost_usd: float | None


class Result(Record):
    question: str
    status: Literal["complete", "partial"]
    answer: str
    statements: list[Statement] = []
    findings: list[Finding]
    disputes: list[Dispute] = []
    citations: list[Citation] = []
    gaps: list[Gap] = []
    discovery_events: list[DiscoveryEvent] = []
    open_questions: list[OpenQuestion] = []
    confidence: float = Field(ge=0, le=1)
    calibrator: str = Field(UNCALIBRATED, description="The calibrator behind `confidence`, and its data")
    uncalibrated_confidence: float | None = Field(None, description="Of a question's answer, before any calibrator")
    confidence_factors: ConfidenceFactors
    cost_metadata: CostMetadata
    searched: str = Field(description="What was searched, in words")
    trace_id: str
