"""Disputes: where credible works' own results conflict, each side falsifies the other, and both must be shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from assay.gate.independence import same_work, shared_authors
from assay.gate.verdict import refuting, supporting
from assay.schemas.findings import Finding
from assay.schemas.results import Dispute
from assay.schemas.sources import Quote

_NUMBER_WORDS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


@dataclass
class _Conflict:
    sides: tuple[list[Quote], list[Quote]]
    finding_ids: list[str]

    def absorb(self, other: "_Conflict") -> bool:
        """Merges a conflict that shares a work with this one, unless a work would end up on both sides."""
        for same, opposite in (other.sides, other.sides[::-1]):
            joined = _share_a_work(self.sides[0], same) or _share_a_work(self.sides[1], opposite)
            if joined and not _share_a_work(self.sides[0] + same, self.sides[1] + opposite):
                self.sides = (self.sides[0] + same, self.sides[1] + opposite)
                self.finding_ids += other.finding_ids
                return True
        return False


def find_disputes(findings: Sequence[Finding], *, one_question: bool) -> list[Dispute]:
    """Conflicts are merged only among the answers to one question: a user's claims may be about anything."""
    conflicts: list[_Conflict] = []
    for conflict in filter(None, map(_conflict, findings)):
        if not (one_question and any(earlier.absorb(conflict) for earlier in conflicts)):
            conflicts.append(conflict)
    own_quotes = [quote for finding in findings for quote in finding.assay.quotes]
    return [_dispute(conflict, own_quotes) for conflict in conflicts]


def _conflict(finding: Finding) -> _Conflict | None:
    if not finding.attempted:
        return None
    for claim in finding.verification.claims:
        evidence = sorted(claim.evidence, key=lambda item: -item.strength)
        own = finding.assay.quotes
        against: list[Quote] = [item for item in refuting(evidence) if not _share_a_work([item], own)]
        in_favour = [*own, *(item for item in supporting(evidence) if not _share_a_work([item], against))]
        if in_favour and against:
            return _Conflict((in_favour, against), [finding.id])
    return None


def _dispute(conflict: _Conflict, preferred: Sequence[Quote]) -> Dispute:
    sides = (_one_a_work(side, preferred) for side in conflict.sides)
    one, other = sorted(sides, key=lambda side: min(quote.work.year or 0 for quote in side))
    return Dispute(summary=_summary(one, other), one_side=one, other_side=other, finding_ids=conflict.finding_ids)


def _one_a_work(side: Sequence[Quote], preferred: Sequence[Quote]) -> list[Quote]:
    """A finding's own quote where the side has one, since that was chosen for the question."""
    kept: list[Quote] = []
    for quote in (*(own for own in preferred if any(own.overlaps(other) for other in side)), *side):
        if not _share_a_work([quote], kept):
            kept.append(Quote.model_validate(quote.model_dump()))
    return kept


def _summary(one: Sequence[Quote], other: Sequence[Quote]) -> str:
    years = [[quote.work.year for quote in side if quote.work.year] for side in (one, other)]
    dated = len(years[0]) + len(years[1]) == len(one) + len(other)
    later = dated and max(years[0]) < min(years[1])
    first = f"{_in_words(len(one))} work{'s' * (len(one) > 1)}{_kinship(one)}"
    if len(other) == 1:
        return f"{first} against {'a later one' if later else 'another'}"
    return f"{first} against {_in_words(len(other))} {'later ones' if later else 'others'}{_kinship(other)}"


def _kinship(side: Sequence[Quote]) -> str:
    shared = max((shared_authors(a.work, b.work) for a, b in combinations(side, 2)), default=0)
    who = "which" if len(side) == 2 else "two of which"
    return f" ({who} share {_in_words(shared)} author{'s' * (shared > 1)})" if shared else ""


def _in_words(count: int) -> str:
    return _NUMBER_WORDS[count] if count < len(_NUMBER_WORDS) else str(count)


def _share_a_work(first: Sequence[Quote], second: Sequence[Quote]) -> bool:
    return any(same_work(a.work, b.work) for a in first for b in second)
