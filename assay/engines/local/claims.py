"""Turns a finding into claims, and a claim into searches against it."""

import re
from typing import Any

from assay.engines.base import MAX_CLAIMS, ClaimPlan
from assay.engines.local.excerpts import is_row, row_in_words
from assay.library.library import Library
from assay.schemas.findings import Finding
from assay.schemas.snapshots import Snapshot
from assay.schemas.sources import Quote
from assay.text import rhetoric
from assay.text.abbreviations import spelled_out
from assay.text.figures import figures
from assay.text.sentences import sentences
from assay.text.words import content_words

MIN_CONTENT_WORDS = 2

# Taste and hand-waving: no observation could refute them.
_UNTESTABLE = re.compile(
    r"\b(?:something|somehow|someday|in some (?:sense|ways?)|in a sense|kind of|sort of|stuff|arguably"
    r"|elegant|beautiful|ugly|interesting|exciting|boring|fascinating|overrated|underrated|overhyped|profound|amazing"
    r"|somewhat|pretty|magical|charming|delightful|inspiring|deserves?|state of mind|than anything"
    r"|wonderful|greatest|nicest|the future of|one day|more to \w+ than|(?:may|might) or (?:may|might) not)\b",
    re.IGNORECASE,
)
# "In our experiments, X" is still a result about X.
_OPENING_PHRASE = re.compile(r"^(?:While|In|From|Through|Across|Building on|Based on) [^,]{1,80}, ")


def split(library: Library, finding: Finding) -> list[ClaimPlan]:
    quotes = finding.assay.quotes
    if not quotes or quotes[0].quote not in finding.content:
        return [_plan(text, testable=_is_testable(text)) for text in _atomic(rhetoric.unquoted(finding.content))]
    return claims_of(library.sources.snapshot(quotes[0].snapshot_id), quotes[0])


def claims_of(snapshot: Snapshot, quote: Quote) -> list[ClaimPlan]:
    row = is_row(snapshot, quote.start)
    parts = [row_in_words(quote)] if row else map(rhetoric.substance, _at_most_three(rhetoric.conjuncts(quote.quote)))
    return [
        _plan(
            spelled_out(text, snapshot.abbreviations), origin=quote.source_id, about_origin=row or not _is_general(text)
        )
        for text in parts
    ]


def _at_most_three(parts: list[str]) -> list[str]:
    """The last takes all that is left, so nothing goes untested."""
    return parts if len(parts) <= MAX_CLAIMS else [*parts[: MAX_CLAIMS - 1], " ".join(parts[MAX_CLAIMS - 1 :])]


def _is_general(claim: str) -> bool:
    """How one study was set up, and what "this setting" did there, cannot be contradicted by another study."""
    local = rhetoric.is_first_person(_OPENING_PHRASE.sub("", claim)) or rhetoric.leans_back(claim)
    return not local and (rhetoric.states_effect(claim) or rhetoric.compares(claim))


def _plan(text: str, **fields: Any) -> ClaimPlan:
    other_figure = ", or gives another figure for it" if figures(text) else ""
    criterion = f"A credible source's own result on the same subject and setting says the opposite{other_figure}."
    return ClaimPlan(text=text, criterion=criterion, **fields)


def _atomic(content: str) -> list[str]:
    """Sentences and clauses that stand alone."""
    parts: list[str] = []
    for part in (clause for sentence in sentences(content) for clause in re.split(r";\s+(?![^()]*\))", sentence)):
        stands_alone = not rhetoric.leans_back(part) and len(content_words(part)) > MIN_CONTENT_WORDS
        if parts and not stands_alone:
            parts[-1] += f" {part}"
        else:
            parts.append(part)
    return [rhetoric.substance(part) for part in _at_most_three(parts)]


def _is_testable(claim: str) -> bool:
    measurable = bool(figures(claim)) or rhetoric.states_effect(claim)
    return len(content_words(claim)) >= MIN_CONTENT_WORDS and (measurable or not _UNTESTABLE.search(claim))
