"""The protocol that every engine speaks."""

from collections.abc import Sequence
from typing import Protocol

from pydantic import Field

from assay.schemas.base import Record
from assay.schemas.findings import Finding, Stance
from assay.schemas.requests import Request
from assay.schemas.results import DiscoveryEvent, Gap, OpenQuestion
from assay.schemas.snapshots import Snapshot
from assay.schemas.sources import Candidate, Passage, SourceName

SURE = 0.9
"""The strength from which a label on what a work says is stated without a hedge."""
MAX_CLAIMS = 3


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
    queries: list[str] = Field([], description="Searches against it, if they were written with it")


class Label(Pointer):
    stance: Stance
    strength: float = Field(ge=0, le=1)


class Judgement(Record):
    on_subject: list[str] = Field([], description="Passage keys")
    labels: list[Label] = []


class Sentence(Record):
    """A sentence for the answer, which code has yet to check against its findings."""

    text: str
    finding_ids: list[str]


class Exploration(Record):
    finished: bool = Field(False, description="The engine judged that it had enough")
    iterations: int = 0
    gaps: list[Gap] = []


class Desk(Protocol):
    """What an engine may do while gathering. A mistaken call raises InputError."""

    @property
    def sources(self) -> list[SourceName]: ...

    def divide(self, parts: Sequence[str]) -> list[str]: ...

    def search(self, source: SourceName, query: str, part: int = 0) -> Sequence[Passage] | Sequence[Candidate]: ...

    def fetch(self, name: str) -> Snapshot: ...

    def retrieve(self, query: str) -> list[Passage]: ...

    def read_section(self, source_id: str, title: str) -> list[Passage]: ...


class Engine(Protocol):
    @property
    def model_id(self) -> str: ...

    def explore(self, request: Request, desk: Desk) -> Exploration:
        """Gathers in the engine's own way. Unless that finishes, code goes on with the queries from `plan`."""

    def plan(self, request: Request, iteration: int) -> list[str]:
        """The queries for a round of gathering, counted from 0; none when there is nothing more to try."""

    def synthesize(self, request: Request, passages: Sequence[Passage], parts: Sequence[str] = ()) -> Synthesis:
        """Findings from passages, which come best first, on the question and the parts that it was divided into."""

    def split(self, finding: Finding) -> list[ClaimPlan]:
        """One to three atomic claims."""

    def counter_queries(self, claim: ClaimPlan, count: int) -> list[str]:
        """Up to `count` searches that might refute the claim, the most promising first."""

    def judge(self, claim: ClaimPlan, passages: Sequence[Passage], rivals: Sequence[Passage]) -> Judgement:
        """`rivals` are the quotes of the answer's other findings, which must all be read."""

    def write(self, question: str, findings: Sequence[Finding]) -> list[Sentence]:
        """Prose from gated findings. One that no sentence covers is shown in its own words."""

    def attest(self, claim: str, passages: Sequence[Passage], *, surely: bool) -> Label | None:
        """Whether the one work that the passages are from says this, or says otherwise. `surely` raises the bar."""
