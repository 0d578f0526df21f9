"""Extractive findings: the sentences that answer the question, each attributed to its work."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from assay.engines.base import Draft, Synthesis
from assay.engines.local.excerpts import Excerpt, excerpts_of
from assay.library.library import Library
from assay.schemas.sources import Passage
from assay.text import rhetoric
from assay.text.abbreviations import other_forms
from assay.text.words import content_words, coverage, names, stem, stems

PASSAGES_FOR_A_FACT = 8
MAX_FACTS = 3
MIN_RELEVANCE = -1.0
FACT_MARGIN = 4.0
OUTCOME_MARGIN = 4.0
ENOUGH_OUTCOMES = 4
MIN_MENTIONS = 10
MIN_SUBJECT_COVERAGE = 0.6
DUPLICATE_COVERAGE = 0.8

_SUMMARY_SECTION = re.compile("abstract|conclu|summary|discussion", re.IGNORECASE)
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
    """Each work's own result on what the question asks about, and a second if that holds in a setting of its own."""
    subject = stems(" ".join(word for word in content_words(question) if not rhetoric.is_effect_word(word)))
    results = (e for passage in passages for e in _own_excerpts(library, passage) if _is_a_result(question, e))
    fits = [
        (fit, excerpt) for excerpt in results if (fit := _subject_coverage(subject, excerpt)) >= MIN_SUBJECT_COVERAGE
    ]
    relevances = library.models.reranker.score(
        question, [_with_implied_names(question, excerpt) for _, excerpt in fits]
    )
    answers = [
        _Answer(excerpt, relevance, relevance / 2 + 10 * fit + _prominence(question, excerpt))
        for (fit, excerpt), relevance in zip(fits, relevances, strict=True)
        if relevance >= MIN_RELEVANCE
    ]
    firsts: dict[str, _Answer] = {}
    seconds: dict[str, _Answer] = {}
    for answer in _near_the_best(answers, OUTCOME_MARGIN):
        work = answer.excerpt.snapshot.id
        first = firsts.setdefault(work, answer)
        if rhetoric.setting(answer.excerpt.text) not in ("", rhetoric.setting(first.excerpt.text)):
            seconds.setdefault(work, answer)
    return [*firsts.values(), *list(seconds.values())[: max(0, ENOUGH_OUTCOMES - len(firsts))]]


def _is_a_result(question: str, excerpt: Excerpt) -> bool:
    text = excerpt.text
    of_the_kind_asked = rhetoric.compares(text) if rhetoric.compares(question) else rhetoric.states_effect(text)
    on_the_scale_asked = rhetoric.scales(question) <= rhetoric.scales(text)
    return of_the_kind_asked and on_the_scale_asked and not excerpt.is_row and not rhetoric.is_background(text)


def _subject_coverage(subject: set[str], excerpt: Excerpt) -> float:
    """The sentence must name most of the subject. Its surroundings must supply the rest, which is worth less."""
    own = stems(" ".join([excerpt.text, *other_forms(excerpt.text, excerpt.snapshot.abbreviations)]))
    worth = dict.fromkeys(stems(excerpt.passage.in_context), 0.25)
    worth |= dict.fromkeys(_recurring_names(excerpt.snapshot.text), 0.75) | dict.fromkeys(own, 1.0)
    if not subject or len(subject - worth.keys()) > len(subject) // 4:
        return 0.0
    return sum(worth.get(term, 0) for term in subject) / len(subject)


def _with_implied_names(question: str, excerpt: Excerpt) -> str:
    text = excerpt.titled(question)
    implied = _recurring_names(excerpt.snapshot.text) - stems(text)
    return " ".join([*(name for name in names(question) if stem(name) in implied), text])


@lru_cache(maxsize=32)
def _recurring_names(text: str) -> set[str]:
    """What a work is about throughout, so that a sentence may call it "these methods"."""
    counts = Counter(re.findall(r"(?<=[a-z,] )[A-Z]\w+", text))
    return {stem(name) for name, count in counts.items() if count >= MIN_MENTIONS}


def _prominence(question: str, excerpt: Excerpt) -> float:
    """Higher for what a work puts forward as its result, in a sentence that stands alone."""
    text = excerpt.text
    in_summary = bool(_SUMMARY_SECTION.search(excerpt.passage.section or ""))
    standing = 1.5 * rhetoric.states_own_result(text) + in_summary + 3 * rhetoric.takes_issue(text)
    leans = rhetoric.leans_back(text) or rhetoric.needs_setting(text)
    off_the_scale = bool(rhetoric.scales(text) - rhetoric.scales(question))
    return standing - 1.5 * leans - 3 * off_the_scale - len(text) / 150 - (not text.endswith("."))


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
    return excerpts_of(library.sources.snapshot(passage.snapshot_id), passage)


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
