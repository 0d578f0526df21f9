"""A finding as a report shows it, and the lines of an answer that rest on findings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from assay.gate.attribution import needs_attention
from assay.gate.support import supporting_works
from assay.reports import wording
from assay.schemas.findings import Evidence, Finding, Stance
from assay.schemas.results import Dispute, Statement
from assay.schemas.sources import Quote

_STANCES = {"contradicts": "Contradicts it", "narrows": "Narrows it", "supports": "Supports it"}
_DISCOUNTED = {"credible": "", "not_credible": " (not a credible source)", "retracted": " (retracted, so not counted)"}


@dataclass(frozen=True)
class Entry:
    number: int
    finding: Finding
    dispute: Dispute | None
    today: Finding
    """As the store has it now, which may be after a release or a recheck."""

    @property
    def text(self) -> str:
        return self.finding.assay.sentence.text if self.finding.assay.sentence else self.finding.content

    @property
    def verdict(self) -> str:
        return wording.verdict_label(self.finding)

    @property
    def standing(self) -> str:
        """In one word."""
        return "disputed" if self.dispute or wording.later_dispute(self.finding) else self.verdict

    @property
    def only_survived(self) -> bool:
        """Nothing was found against it, but nothing bears all of it out either."""
        backed = supporting_works(self.finding) and not self.finding.assay.unmatched_figures
        return self.standing == "survived" and not backed

    @property
    def short_label(self) -> str:
        """For where there is no room to show its support."""
        return "survived, unsupported" if self.only_survived else self.standing

    @property
    def label(self) -> str:
        outcome = wording.outcome_in_dispute(self.finding) if self.dispute else self.verdict
        return f"disputed ({outcome})" if self.standing == "disputed" else outcome

    @property
    def basis(self) -> str:
        return wording.later_dispute(self.finding) or self.finding.verification.verdict_basis

    @property
    def needs_attention(self) -> bool:
        """Of a draft's sentence. One that is not checked yet has not passed."""
        return needs_attention(self.finding) or not (self.finding.attempted and self.finding.assay.attribution)

    @property
    def is_local(self) -> bool:
        """An imported verdict's quotes and searches were never checked here, so they are not shown."""
        return not self.finding.assay.verdict_imported

    @property
    def notes(self) -> Iterator[str]:
        if not self.is_local:
            yield "Imported, not tested here."
        if self.today.assay.status == "superseded":
            yield "A later recheck has superseded this verdict."
        if release := self.today.assay.release:
            yield f"Released from quarantine on {release.released_at:%Y-%m-%d}: {release.reason}"

    @property
    def own_quotes(self) -> list[Quote]:
        return self.finding.assay.quotes if self.is_local else []

    @property
    def against(self) -> list[Evidence]:
        return self._evidence("contradicts", "narrows")

    @property
    def in_favour(self) -> list[Evidence]:
        return [item for item in self._evidence("supports") if not any(map(item.overlaps, self.own_quotes))]

    @property
    def quotes(self) -> list[Quote]:
        attribution = self.finding.assay.attribution
        cited = [attribution.quote] if attribution and attribution.quote and self.is_local else []
        return [*cited, *self.own_quotes, *self.against, *self.in_favour]

    def _evidence(self, *stances: Stance) -> list[Evidence]:
        """A quote that bears on several of its claims is shown once."""
        found = (item for stance in stances for item in self.finding.evidence(stance) if self.is_local)
        return list({(item.stance, item.snapshot_id, item.start): item for item in found}.values())


@dataclass(frozen=True)
class Line:
    statement: Statement
    entries: Sequence[Entry]
    quote: Quote | None
    """The quote that is all of the line, if one is."""

    @property
    def is_evidence(self) -> bool:
        """It bears on its finding, whose verdict is not its own."""
        own = (quote for entry in self.entries for quote in entry.own_quotes)
        return self.quote is not None and self.statement.role != "finding" and not any(map(self.quote.overlaps, own))


def stance_label(item: Evidence) -> str:
    return _STANCES[item.stance] + _DISCOUNTED[item.credibility]
