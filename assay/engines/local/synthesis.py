"""Extractive findings: the sentences that answer the question, each attributed to its work."""

import math
import re
from collections.abc import Sequence

from assay.engines.base import Draft, Synthesis
from assay.engines.local.excerpts import Excerpt, Scored
from assay.engines.local.facts import facts
from assay.engines.local.outcomes import asks_for_an_outcome, outcomes
from assay.library.library import Library
from assay.schemas.snapshots import Snapshot
from assay.schemas.sources import Passage
from assay.text.words import content_words, coverage, greek_spelled_out, is_mentioned, names, stem, stems

DUPLICATE_COVERAGE = 0.8
MENTIONS_THROUGHOUT = 5
_VERSIONED = re.compile(r"\b([A-Z][A-Za-z]*)-(\d+(?:\.\d+)?)\b")


def synthesize(library: Library, question: str, passages: Sequence[Passage], limit: int) -> Synthesis:
    snapshots = map(library.sources.snapshot, {passage.snapshot_id for passage in passages})
    knowing = {snapshot.id: snapshot for snapshot in snapshots if _knows_the_names(question, snapshot)}
    usable = [
        p for p in passages if p.snapshot_id in knowing and _has_the_versions(question, p, knowing[p.snapshot_id])
    ]
    answers = _distinct(_answers(library, question, usable))
    drafts = [Draft(statement=a.excerpt.quote.attributed, pointers=[a.excerpt.pointer]) for a in answers[:limit]]
    best = max((answer.relevance for answer in answers), default=-math.inf)
    return Synthesis(drafts=drafts, relevance=1 / (1 + math.exp(-best / 2)))


def _answers(library: Library, question: str, passages: Sequence[Passage]) -> list[Scored]:
    """A result that never names the question's subject may be a rival's, so a plain statement that does comes first."""
    results = outcomes(library, question, passages) if asks_for_an_outcome(question) else []
    subject = {stem(word) for word in content_words(question)[:1] if word in names(question)}

    def names_it(answer: Scored) -> bool:
        return subject <= stems(answer.excerpt.wording(question))

    if any(map(names_it, results)):
        return results
    statements = facts(library, question, passages)
    if not results:
        return statements
    return list(filter(names_it, statements)) or results


def _knows_the_names(question: str, snapshot: Snapshot) -> bool:
    """A work that never mentions what the question names is about something else, however alike it sounds."""
    body = (snapshot.text_of(span) for span in snapshot.layout if span.kind != "reference")
    text = " ".join([snapshot.work.title, *snapshot.work.authors, *body]).casefold()
    spelled = f"{text} {greek_spelled_out(text)}"
    return all(is_mentioned(name, spelled) for name in names(question))


def _has_the_versions(question: str, passage: Passage, snapshot: Snapshot) -> bool:
    """A passage on GPT-3 says nothing of GPT-4, unless its work is about GPT-4 throughout."""
    versions = (
        re.compile(rf"{name}[-‐‑– ]?{re.escape(number)}\b", re.I) for name, number in _VERSIONED.findall(question)
    )
    return all(v.search(passage.in_context) or len(v.findall(snapshot.text)) >= MENTIONS_THROUGHOUT for v in versions)


def _distinct(answers: Sequence[Scored]) -> list[Scored]:
    """Without a work's repetitions of itself, or copies. Another work's like words may say the opposite."""
    kept: list[Scored] = []
    for answer in answers:
        if not any(_repeats(answer.excerpt, other.excerpt) for other in kept):
            kept.append(answer)
    return kept


def _repeats(excerpt: Excerpt, earlier: Excerpt) -> bool:
    same_work = excerpt.snapshot.id == earlier.snapshot.id
    return excerpt.text == earlier.text or (same_work and coverage(excerpt.text, earlier.text) >= DUPLICATE_COVERAGE)
