"""What a run was asked to do. It is stored with the run, so that a retry does the same."""

import re
from datetime import date
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator, Field

from assay.schemas.base import Record
from assay.schemas.sources import DEFAULT_COLLECTION, Filters, SourceName

Depth = Literal["shallow", "balanced", "deep"]
EngineName = Literal["local", "claude"]

MAX_TEXT_CHARS = 2000
ASK_CLAIM_BUDGET = 50
COLLECTION_NAME = r"^\w[\w .-]{0,79}$"

_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_JOINERS = "\u200c\u200d"


class Preset(NamedTuple):
    iterations: int
    tokens: int
    sources: int
    findings: int
    queries: int


PRESETS: dict[Depth, Preset] = {
    "shallow": Preset(iterations=2, tokens=5_000, sources=5, findings=4, queries=2),
    "balanced": Preset(iterations=5, tokens=20_000, sources=10, findings=8, queries=4),
    "deep": Preset(iterations=8, tokens=60_000, sources=20, findings=16, queries=6),
}


def _usable(text: str) -> str:
    kept = (char if char.isprintable() or char in _JOINERS else " " for char in _COLOUR_CODE.sub("", text))
    text = " ".join("".join(kept).split())
    if not any(char.isalnum() for char in text):
        raise ValueError("is empty; give it in words, between quotes")
    if len(text) > MAX_TEXT_CHARS:
        raise ValueError(f"has {len(text):,} characters; shorten it to {MAX_TEXT_CHARS:,} or fewer")
    return text


def _first_day(text: str) -> str:
    try:
        return date.fromisoformat("-".join([*text.strip().split("-"), "01", "01"][:3])).isoformat()
    except ValueError:
        raise ValueError(f"{text!r} is not a date such as 2021, 2021-06 or 2021-06-30") from None


def _host(text: str) -> str:
    host = re.sub(r"^(?:https?://)?(?:\*?\.|www\.(?=.+\.))?|/$", "", text.strip().lower())
    if not re.fullmatch(r"[\w-]+(?:\.[\w-]+)*", host):
        raise ValueError(f"{text!r} is not a domain such as example.org")
    return host


UserText = Annotated[str, AfterValidator(_usable)]
Since = Annotated[str, AfterValidator(_first_day)]
Domain = Annotated[str, AfterValidator(_host)]


class DraftTerms(Record):
    """What keeps a draft private, and from being evidence for itself."""

    private: bool = True
    title: str | None = None
    copies: list[str] = Field([], description="The library's sources that are the draft itself")


class Request(Record):
    """A `check` has no question; its claims are the run's findings."""

    question: UserText | None = None
    context: str = Field("", max_length=MAX_TEXT_CHARS)
    depth: Depth = "balanced"
    engine: EngineName = "local"
    sources: list[SourceName] = Field(min_length=1)
    collection: str = Field(DEFAULT_COLLECTION, pattern=COLLECTION_NAME)
    only: list[str] = []
    max_iterations: int | None = Field(None, ge=1, le=20)
    budget: int | None = Field(None, ge=1000)
    max_sources: int | None = Field(None, ge=1)
    query_budget: int | None = Field(None, ge=1, le=10)
    claim_budget: int | None = Field(None, ge=1)
    max_cost: float | None = Field(None, gt=0, allow_inf_nan=False, description="US dollars, for the whole run")
    since: Since | None = None
    include_domains: list[Domain] = []
    exclude_domains: list[Domain] = []

    draft: DraftTerms | None = None

    @property
    def filters(self) -> Filters:
        since = date.fromisoformat(self.since) if self.since else None
        return Filters(
            since=since, include_domains=tuple(self.include_domains), exclude_domains=tuple(self.exclude_domains)
        )

    @property
    def limits(self) -> Preset:
        preset = PRESETS[self.depth]
        return preset._replace(
            iterations=self.max_iterations or preset.iterations,
            tokens=self.budget or preset.tokens,
            sources=self.max_sources or preset.sources,
            queries=self.query_budget or preset.queries,
        )

    @property
    def claim_limit(self) -> int | None:
        return self.claim_budget or (ASK_CLAIM_BUDGET if self.question else None)
