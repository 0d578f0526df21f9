"""Answers to what, which, how and why: the sentences in which several signals agree that the answer stands."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from assay.engines.local.excerpts import Excerpt, Scored, excerpts_in, near_the_best, rare_words
from assay.inference.models import AnswerSpan
from assay.library.library import Library
from assay.schemas.sources import Passage
from assay.text import rhetoric
from assay.text.figures import figures

PASSAGES_READ = 10
MIN_SCORE = 0.8
MIN_WORDS = 4
MAX_FACTS = 3
MARGIN = 2.5

_ASKS_FOR_A_FIGURE = re.compile(
    r"\bhow (?:many|much|long|large|big|often|far|fast|old|\w+ly \w+)\b|\bwhen (?:was|did)\b"
    r"|\bwh(?:at|ich) (?:[\w-]+ ){0,4}(?:score|rate|size|cost|value|year|share|fraction|percent|number|accuracy|error)",
    re.IGNORECASE,
)


class Signals(NamedTuple):
    sentence_relevance: float
    passage_relevance: float
    retrieval_score: float
    holds_the_span: float
    span_margin: float
    rare_words: float
    lacks_a_figure: float
    only_points: float
    is_row: float
    length: float


# Fitted by `python -m benchmarks.fit_facts`.
WEIGHTS = Signals(
    sentence_relevance=0.16,
    passage_relevance=0.21,
    retrieval_score=2.64,
    holds_the_span=3.49,
    span_margin=0.21,
    rare_words=0.92,
    lacks_a_figure=-1.4,
    only_points=-0.6,
    is_row=0.8,
    length=-0.41,
)


def facts(library: Library, question: str, passages: Sequence[Passage]) -> list[Scored]:
    scored = [
        Scored(excerpt, signals.passage_relevance, sum(w * s for w, s in zip(WEIGHTS, signals, strict=True)))
        for excerpt, signals in candidates(library, question, passages)
        if excerpt.is_row or len(excerpt.text.split()) >= MIN_WORDS
    ]
    best: list[Scored] = []
    for fact in near_the_best([fact for fact in scored if fact.score >= MIN_SCORE], MARGIN):
        # A table's other rows are about other things.
        if not (fact.excerpt.is_row and any(other.excerpt.passage is fact.excerpt.passage for other in best)):
            best.append(fact)
    return best[:MAX_FACTS]


def candidates(library: Library, question: str, passages: Sequence[Passage]) -> list[tuple[Excerpt, Signals]]:
    passages = passages[:PASSAGES_READ]
    keys = [passage.key for passage in passages]
    relevance = dict(zip(keys, library.relevance(question, passages), strict=True))
    spans = dict(zip(keys, library.models.reader.read(question, [p.in_context for p in passages]), strict=True))
    excerpts = excerpts_in(library, passages)
    scores = library.models.reranker.score(question, [excerpt.titled(question) for excerpt in excerpts])
    wants_a_figure = bool(_ASKS_FOR_A_FIGURE.search(question))

    found = []
    for excerpt, score, rare in zip(excerpts, scores, rare_words(question, excerpts), strict=True):
        passage, span = excerpt.passage, spans[excerpt.passage.key]
        holds_the_span = _holds(excerpt, span)
        signals = Signals(
            sentence_relevance=score,
            passage_relevance=relevance[passage.key],
            retrieval_score=passage.score,
            holds_the_span=holds_the_span,
            span_margin=holds_the_span * max(-8, min(span.margin, 8)),
            rare_words=rare,
            lacks_a_figure=wants_a_figure and not figures(excerpt.text),
            only_points=rhetoric.only_points(excerpt.text),
            is_row=excerpt.is_row,
            length=math.log(len(excerpt.text)),
        )
        found.append((excerpt, signals))
    return found


def _holds(excerpt: Excerpt, span: AnswerSpan) -> bool:
    passage = excerpt.passage
    start = passage.start + span.start - (len(passage.in_context) - len(passage.text))
    return excerpt.start <= start < excerpt.end
