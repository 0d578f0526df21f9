"""Answers to "does it work?": each work's own result on the outcome that the question asks about."""

import re
from collections.abc import Sequence

from assay.engines.local.excerpts import Excerpt, Scored, excerpts_in, near_the_best, recurring_names
from assay.library.library import Library
from assay.schemas.sources import Passage
from assay.text import rhetoric
from assay.text.abbreviations import other_forms
from assay.text.words import content_words, stems

MIN_RELEVANCE = -1.0
MIN_SUBJECT_COVERAGE = 0.6
MARGIN = 4.0
ENOUGH_OUTCOMES = 4

_SUMMARY_SECTION = re.compile("abstract|conclu|summary|discussion", re.IGNORECASE)
_YES_OR_NO = re.compile(
    r"(?:^|, )(?:does|do|did|is|are|was|were|can|could|should|will|would|has|have)\b(?! there\b)"
    r"|\b(?:effects?|impact|evidence) (?:of|on|for|that)\b|\bhow (?:well|does .* (?:affect|compare))\b"
    r"|\bwhich is better\b|\b(?:versus|vs)\b",
    re.IGNORECASE,
)


def asks_for_an_outcome(question: str) -> bool:
    return bool(_YES_OR_NO.search(question))


def outcomes(library: Library, question: str, passages: Sequence[Passage]) -> list[Scored]:
    """Each work's own result on what the question asks about, and a second if that holds in a setting of its own."""
    subject = stems(" ".join(word for word in content_words(question) if not rhetoric.is_effect_word(word)))
    results = (e for e in excerpts_in(library, passages) if _is_a_result(question, e))
    fits = [
        (fit, excerpt) for excerpt in results if (fit := _subject_coverage(subject, excerpt)) >= MIN_SUBJECT_COVERAGE
    ]
    relevances = library.models.reranker.score(
        question, [_with_implied_names(question, excerpt) for _, excerpt in fits]
    )
    answers = [
        Scored(excerpt, relevance, relevance / 2 + 10 * fit + _prominence(question, excerpt))
        for (fit, excerpt), relevance in zip(fits, relevances, strict=True)
        if relevance >= MIN_RELEVANCE
    ]
    firsts: dict[str, Scored] = {}
    seconds: dict[str, Scored] = {}
    for answer in near_the_best(answers, MARGIN):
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
    worth |= dict.fromkeys(recurring_names(excerpt.snapshot.text), 0.75) | dict.fromkeys(own, 1.0)
    if len(subject & own) * 2 < len(subject) or not subject or len(subject - worth.keys()) > len(subject) // 4:
        return 0.0
    return sum(worth.get(term, 0) for term in subject) / len(subject)


def _with_implied_names(question: str, excerpt: Excerpt) -> str:
    text = excerpt.titled(question)
    return " ".join([*excerpt.implied_names(question, text), text])


def _prominence(question: str, excerpt: Excerpt) -> float:
    """Higher for what a work puts forward as its result, in a sentence that stands alone."""
    text = excerpt.text
    in_summary = bool(_SUMMARY_SECTION.search(excerpt.passage.section or ""))
    standing = 1.5 * rhetoric.states_own_result(text) + in_summary + 3 * rhetoric.takes_issue(text)
    leans = rhetoric.leans_back(text) or rhetoric.needs_setting(text)
    off_the_scale = bool(rhetoric.scales(text) - rhetoric.scales(question))
    return standing - 1.5 * leans - 3 * off_the_scale - len(text) / 150 - (not text.endswith("."))
