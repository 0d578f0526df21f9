"""Calibration's records: what a night asks, how it turned out, and what all nights show."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from assay.schemas.base import Record, now
from assay.schemas.findings import Verdict
from assay.schemas.requests import EngineName, Request

CaseKind = Literal["answer", "claim"]
SetName = Literal["auto", "standard", "regression"]

UNCATEGORISED = "uncategorised"


class Case(Record):
    """A question or a claim, with whatever is known of its truth."""

    kind: CaseKind
    text: str
    category: str = UNCATEGORISED
    origin: str = Field(description="Where what is known of it came from")
    answers: list[str] | None = Field(None, description="A right answer has one of these. Empty if there is no answer")
    raises: list[str] = Field([], description="The gaps and events that a stress question should raise")
    budget: int | None = Field(None, description="Tokens for gathering, in place of the depth's")
    verdict: Verdict | None = Field(None, description="The verdict that a claim should get")


class CaseSet(Record):
    name: str
    cases: list[Case]
    is_regression: bool = False
    notes: list[str] = []


class Trial(Record):
    """A case on one night. A night's claims share a run, in which each has its position."""

    case: Case
    trace_id: str
    position: int = 0


class Night(Record):
    id: str
    name: str
    set_name: str
    is_regression: bool
    request: Request = Field(description="What all its runs share")
    trials: list[Trial] = []
    notes: list[str] = Field([], description="What was run and why, and what was left out")
    calibrators: list[str] = Field([], description="What came of refitting them at its end")
    started_at: datetime = Field(default_factory=now)


class Rating(Record):
    """A person's judgement of an answer."""

    trace_id: str
    value: float = Field(ge=0, le=1)
    origin: str
    rated_at: datetime = Field(default_factory=now)


class Score(Trial, protected_namespaces=()):
    status: Literal["complete", "partial", "failed", "not_run"]
    detail: str = Field(description="What came back, or why nothing did")
    model_id: str | None = None
    calibrator: str | None = None
    confidence: float | None = Field(None, description="None where nothing was asserted")
    passed: bool | None = Field(None, description="Whether it did what its case expects, where that can be told")
    outcome: float | None = Field(None, description="How true it was, from 0 to 1")
    outcome_origin: str | None = None
    outage: bool = Field(False, description="A source or service could not be reached")


class Estimate(Record):
    """With its 95% interval, where the labels are many and varied enough for one."""

    value: float
    low: float | None = None
    high: float | None = None


class Band(Record):
    low: float
    high: float
    labels: int
    confidence: float
    right: Estimate


class CategoryBias(Record):
    category: str
    labels: int
    bias: Estimate = Field(description="Confidence less outcome: above zero is overconfident")


class TrendPoint(Record):
    night: str
    set_name: str
    checked: int
    passed: int
    labels: int
    brier: float | None


class Figures(Record, protected_namespaces=()):
    """On one kind of record by one model. The regression check has figures of its own."""

    kind: CaseKind
    engine: EngineName
    model_id: str
    is_regression: bool
    labels: int
    distinct: int = Field(description="How many different questions or claims the labels are on")
    origins: dict[str, int]
    calibrators: list[str]
    brier: Estimate | None
    calibration_error: Estimate | None
    reliability: list[Band]
    rubric: list[Band]
    by_category: list[CategoryBias]
    trend: list[TrendPoint]


class Comparison(Record):
    """One kind of record against earlier nights, on the cases that they share."""

    kind: CaseKind
    nights: int
    cases: int
    passed: int
    passed_before: float = Field(description="On an average earlier night")
    p_value: float | None = Field(description="None for the local regression check, which has no noise")
    is_drop: bool
    worse: list[str] = Field(description="The cases that fail now and passed before")


class Report(Record):
    night: str
    set_name: str
    is_regression: bool
    request: Request
    status: Literal["complete", "partial", "failed"]
    summary: str
    notes: list[str]
    cost_usd: float
    scores: list[Score]
    comparisons: list[Comparison]
    figures: list[Figures]
    calibrators: list[str]
