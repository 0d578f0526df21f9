"""A finding and the record of its one round at the gate. In JSON, a finding is a MIF record."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, Field

from assay.schemas.base import Record, is_none, now
from assay.schemas.drafts import Attribution, DraftSentence
from assay.schemas.sources import Quote, SourceName

Verdict = Literal["falsified", "weakened", "inconclusive", "survived"]
Status = Literal["pending", "active", "quarantined", "superseded"]
Trust = Literal["verified", "high_confidence", "moderate_confidence", "user_stated", "low_confidence", "uncertain"]
Stance = Literal["contradicts", "narrows", "supports"]
Credibility = Literal["credible", "not_credible", "retracted"]
Remediation = Literal["quarantine", "downgrade", "annotate"]
SourceType = Literal["user_explicit", "user_implicit", "agent_inferred", "external_import", "system_generated"]
Uri = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9+.-]*:\S+$")]

OWN_ID_PREFIX = "urn:mif:assay:"
UNTESTED = "Not tested yet."
UNCALIBRATED = "uncalibrated"


class Evidence(Quote):
    stance: Stance
    credibility: Credibility
    strength: float = Field(ge=0, le=1, description="How sure the engine was of the stance")


class Query(Record):
    text: str
    source: SourceName
    outcome: Literal["ran", "failed", "not_run"] = "not_run"
    hits: list[str] = Field([], description="The ids of the sources that it found")
    error: str | None = None
    unread: list[str] = Field([], description="Pages that it found and that could not be read in full, with the cause")


class Claim(Record):
    """One atomic claim, and all that its verdict is computed from."""

    text: str = Field(min_length=1)
    criterion: str = Field(description="What would refute it, fixed before searching")
    testable: bool = True
    verdict: Verdict = "inconclusive"
    queries: list[Query] = []
    passages_on_subject: list[str] = Field([], description="The keys of the passages read that were on its subject")
    evidence: list[Evidence] = []


class Verification(Record, extra="allow"):
    verdict: Verdict = "inconclusive"
    verdict_basis: str = Field(UNTESTED, min_length=1)
    attempted_at: AwareDatetime | None = Field(None, exclude_if=is_none)
    disconfirming_evidence: list[Uri] = []
    claims: list[Claim] = []
    sources_covered: list[SourceName] = []
    rules_version: int | None = Field(None, exclude_if=is_none)
    remediation: Remediation | None = Field(None, exclude_if=is_none)
    trust_before: Trust | None = Field(None, exclude_if=is_none)


class Harness(Record, extra="allow"):
    dimension: str = Field("general", pattern=r"^[a-z][a-z0-9_-]*$")
    verification: Verification = Field(default_factory=Verification)


class Release(Record):
    reason: str
    released_at: datetime


class AssayExtension(Record):
    status: Status = "pending"
    trace_id: str | None = None
    quotes: list[Quote] = Field([], description="What the finding was made from; none for a user's claim")
    qualifiers: list[Quote] = Field([], description="What narrows a weakened finding")
    support: str = "no support found"
    unmatched_figures: list[str] = Field([], description="Its figures that no evidence contains")
    calibrator: str = Field(UNCALIBRATED, description="The calibrator behind its confidence, and its data")
    verdict_imported: bool = Field(False, description="Its round took place elsewhere")
    release: Release | None = Field(None, exclude_if=is_none)
    supersedes: str | None = Field(None, exclude_if=is_none)
    sentence: DraftSentence | None = Field(None, exclude_if=is_none, description="Its place in a draft")
    attribution: Attribution | None = Field(None, exclude_if=is_none)


class Extensions(Record, extra="allow"):
    harness: Harness = Field(default_factory=Harness)
    assay: AssayExtension = Field(default_factory=AssayExtension)


class Provenance(Record, extra="allow"):
    source_type: SourceType = Field("external_import", alias="sourceType")
    trust: Trust = Field("user_stated", alias="trustLevel")
    confidence: float = Field(0.5, ge=0, le=1, description="The probability that the finding is true")


class MifCitation(Record, extra="forbid"):
    type: Literal["Citation"] = Field("Citation", alias="@type")
    citation_type: str = Field(alias="citationType")
    role: str = Field(alias="citationRole")
    title: str = Field(min_length=1)
    url: Uri
    author: Any = Field(None, exclude_if=is_none)
    date: str | None = Field(None, exclude_if=is_none)
    accessed: str | None = Field(None, exclude_if=is_none)
    relevance: float | None = Field(None, ge=0, le=1, exclude_if=is_none)
    note: str | None = Field(None, max_length=1000, exclude_if=is_none)


class Finding(Record, extra="allow"):
    context: Any = Field("https://mif-spec.dev/schema/context.jsonld", alias="@context")
    type: Literal["Concept", "Memory"] | list[str] = Field("Concept", alias="@type")
    id: str = Field(alias="@id", pattern=r"^urn:mif:")
    concept_type: Literal["semantic", "episodic", "procedural"] = Field("semantic", alias="conceptType")
    content: str = Field(min_length=1)
    created: AwareDatetime = Field(default_factory=now)
    citations: list[MifCitation] = Field(min_length=1)
    provenance: Provenance = Field(default_factory=Provenance)
    extensions: Extensions = Field(default_factory=Extensions)

    @property
    def assay(self) -> AssayExtension:
        return self.extensions.assay

    @property
    def verification(self) -> Verification:
        return self.extensions.harness.verification

    @property
    def verdict(self) -> Verdict:
        return self.verification.verdict

    @property
    def attempted(self) -> bool:
        return self.verification.attempted_at is not None

    @property
    def is_withheld(self) -> bool:
        """In quarantine, or superseded while it was."""
        quarantined = self.assay.status == "quarantined" or self.verification.remediation == "quarantine"
        return quarantined and not self.assay.release

    @property
    def all_quotes(self) -> list[Quote]:
        attributed = self.assay.attribution and self.assay.attribution.quote
        return [*self.assay.quotes, *self.evidence(), *([attributed] if attributed else [])]

    def evidence(self, *stances: Stance) -> list[Evidence]:
        """The evidence of all its claims, strongest first; every stance unless some are named."""
        found = [item for claim in self.verification.claims for item in claim.evidence]
        return sorted((item for item in found if not stances or item.stance in stances), key=lambda e: -e.strength)
