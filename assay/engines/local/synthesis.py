"""Extractive findings: the sentences that answer the question, each attributed to its work."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from assay.engines.base import Draft, Synthesis
from assay.engines.local.excerpts import Excerpt, excerpts_of
from assay.library.library import Library
from assay.schemas.sources import Passage
from assay.text import rhetoric
from assay.text.abbreviations import other_forms
from assay.text.words import content_words, coverage, names, stem, stems

PASSAGES_FOR_A_FACT = 8
PASSAGES_FOR_AN_OUTCOME = 24
MAX_FACTS = 3
MIN_RELEVANCE = -1.0
FACT_MARGIN = 4.0
OUTCOME_MARGIN = 5.0
MIN_SUBJECT_COVERAGE = 0.6
DUPLICATE_COVERAGE = 0.8

_YES_OR_NO = re.compile(
    r"(?:^|, )(?:does|do|did|is|are|was|were|can|could|should|will|would|has|have)\b(?! there\b)"
    r"|\b(?:effects?|impact|evidence) (?:of|on|for|that)\b|\bhow (?:well|does .* (?:affect|compare))\b"
    r"|\bwhich is better\b|\b(?:versus|vs)\b",
    re.IGNORECASE,
)


@dataclass
class _Answer:
    excerpt: Excerpt
    relevance: float
    score: float


def synthesize(library: Library, question: str, passages: Sequence[Passage], limit: int) -> Synthesis:
    usable = [passage for passage in passages if _knows_the_names(library, question, passage)]
    answers = _outcomes(library, question, usable) if _YES_OR_NO.search(question) else []
    answers = _distinct(answers) or _distinct(_facts(library, question, usable))[:MAX_FACTS]
    drafts = [Draft(statement=a.excerpt.quote.attributed, pointers=[a.excerpt.pointer]) for a in answers[:limit]]
    best = max((answer.relevance for answer in answers), default=-math.inf)
    return Synthesis(drafts=drafts, relevance=1 / (1 + math.exp(-best / 2)))


def _knows_the_names(library: Library, question: str, passage: Passage) -> bool:
    """A work that never mentions what the question names is about something else, however alike it sounds."""
    snapshot = library.sources.snapshot(passage.snapshot_id)
    text = f"{snapshot.work.title} {snapshot.work.authors} {snapshot.text}".casefold()
    return all(stem(name)[: max(3, len(stem(name)) - 1)] in text for name in names(question))


def _outcomes(library: Library, question: str, passages: Sequence[Passage]) -> list[_Answer]:
    """Each work's own result on what the question asks about."""
    subject = " ".join(word for word in content_words(question) if not rhetoric.is_effect_word(word))
    excerpts = [
        excerpt
        for passage in passages[:PASSAGES_FOR_AN_OUTCOME]
        for excerpt in _own_excerpts(library, passage)
        if not excerpt.is_row
        and rhetoric.states_effect(excerpt.text)
        and not rhetoric.is_background(excerpt.text)
        and _subject_coverage(subject, excerpt) >= MIN_SUBJECT_COVERAGE
    ]
    relevances = library.models.reranker.score(question, [excerpt.titled(question) for excerpt in excerpts])
    best: dict[str, _Answer] = {}
    for excerpt, relevance in zip(excerpts, relevances, strict=True):
        score = relevance + 6 * coverage(subject, excerpt.wording(question))
        score += 3 * rhetoric.states_own_result(excerpt.text) - 2 * rhetoric.leans_back(excerpt.text)
        source_id = excerpt.passage.work.source_id
        if relevance >= MIN_RELEVANCE and (source_id not in best or score > best[source_id].score):
            best[source_id] = _Answer(excerpt, relevance, score)
    return _near_the_best(list(best.values()), OUTCOME_MARGIN)


def _subject_coverage(subject: str, excerpt: Excerpt) -> float:
    """The sentence must name most of the subject. Its surroundings may supply the rest, at half the worth."""
    needed = stems(subject)
    own = stems(" ".join([excerpt.text, *other_forms(excerpt.text, excerpt.snapshot.abbreviations)]))
    around = stems(excerpt.passage.in_context) - own
    return (len(needed & own) + len(needed & around) / 2) / len(needed) if needed else 0.0


def _facts(library: Library, question: str, passages: Sequence[Passage]) -> list[_Answer]:
    """The sentences in which the reader and the reranker find the answer."""
    passages = passages[:PASSAGES_FOR_A_FACT]
    relevances = library.relevance(question, passages)
    relevant = [(p, relevance) for p, relevance in zip(passages, relevances, strict=True) if relevance >= MIN_RELEVANCE]
    spans = library.models.reader.read(question, [passage.in_context for passage, _ in relevant])
    answers = []
    for (passage, relevance), span in zip(relevant, spans, strict=True):
        excerpts = _own_excerpts(library, passage)
        scores = library.models.reranker.score(question, [excerpt.titled(question) for excerpt in excerpts])
        answer_at = passage.start + span.start - (len(passage.in_context) - len(passage.text))
        for excerpt, score in zip(excerpts, scores, strict=True):
            read = max(0.0, min(span.margin + 6, 14)) / 2 if excerpt.start <= answer_at < excerpt.end else 0
            answers.append(_Answer(excerpt, relevance, (score + relevance) / 2 + read))
    return _near_the_best(answers, FACT_MARGIN)


def _own_excerpts(library: Library, passage: Passage) -> list[Excerpt]:
    excerpts = excerpts_of(library.sources.snapshot(passage.snapshot_id), passage)
    return [excerpt for excerpt in excerpts if not rhetoric.reports_others(excerpt.text)]


def _near_the_best(answers: list[_Answer], margin: float) -> list[_Answer]:
    ranked = sorted(answers, key=lambda answer: -answer.score)
    return [answer for answer in ranked if answer.score >= ranked[0].score - margin]


def _distinct(answers: Sequence[_Answer]) -> list[_Answer]:
    """Without a work's repetitions of itself, or copies. Another work's like words may say the opposite."""
    kept: list[_Answer] = []
    for answer in answers:
        if not any(_repeats(answer.excerpt, other.excerpt) for other in kept):
            kept.append(answer)
    return kept


def _repeats(excerpt: Excerpt, earlier: Excerpt) -> bool:
    same_work = excerpt.snapshot.id == earlier.snapshot.id
    return excerpt.text == earlier.text or (same_work and coverage(excerpt.text, earlier.text) >= DUPLICATE_COVERAGE)
