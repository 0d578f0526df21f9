"""The protocol that every engine speaks."""

from collections.abc import Sequence
from typing import Protocol

from pydantic import Field

from assay.schemas.base import Record
from assay.schemas.findings import Finding, Stance
from assay.schemas.requests import Request
from assay.schemas.results import DiscoveryEvent, Gap, OpenQuestion
from assay.schemas.sources import Passage


class Pointer(Record):
    """An engine's quote, which code has yet to find in the passage."""

    passage_key: str
    quote: str


class Draft(Record):
    statement: str
    pointers: list[Pointer] = Field(min_length=1)


class Synthesis(Record):
    drafts: list[Draft] = []
    relevance: float = Field(0, ge=0, le=1, description="How closely the best passage fits the question")
    gaps: list[Gap] = []
    discovery_events: list[DiscoveryEvent] = []
    open_questions: list[OpenQuestion] = []


class ClaimPlan(Record):
    text: str
    criterion: str
    testable: bool = True
    origin: str | None = Field(None, description="The id of the source that the claim was taken from, if any")
    about_origin: bool = Field(False, description="It describes that one study, so others cannot contradict it")


class Label(Pointer):
    stance: Stance
    strength: float = Field(ge=0, le=1)


class Judgement(Record):
    on_subject: list[str] = Field([], description="Passage keys")
    labels: list[Label] = []


class Engine(Protocol):
    @property
    def model_id(self) -> str: ...

    def plan(self, request: Request, iteration: int) -> list[str]:
        """The queries for a round of gathering, counted from 0; none when there is nothing more to try."""

    def synthesize(self, request: Request, passages: Sequence[Passage]) -> Synthesis:
        """Findings from passages, which come best first."""

    def split(self, finding: Finding) -> list[ClaimPlan]:
        """One to three atomic claims."""

    def counter_queries(self, claim: ClaimPlan, count: int) -> list[str]:
        """Up to `count` searches that might refute the claim, the most promising first."""

    def judge(self, claim: ClaimPlan, passages: Sequence[Passage], rivals: Sequence[Passage]) -> Judgement:
        """`rivals` are the quotes of the answer's other findings, which must all be read."""
