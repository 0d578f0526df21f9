"""Reads passages against a claim, and measures each sentence that might bear on it.

An entailment model alone sees a contradiction wherever two sentences differ, even when they are about different things.
Most of these signals therefore say whether the sentence is about the claim's subject.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from assay.engines.base import ClaimPlan
from assay.engines.local.excerpts import Excerpt, excerpts_in
from assay.inference.models import Inference
from assay.library.library import Library
from assay.schemas.sources import Passage
from assay.text import rhetoric
from assay.text.abbreviations import in_terms_of
from assay.text.figures import figures, figures_missing_from
from assay.text.words import coverage, names, stem, stems

PASSAGES_RANKED = 14
PASSAGES_READ = 5
SENTENCES_JUDGED = 5
SENTENCES_A_WORK = 4
SUSPECTS_READ_AGAIN = 2
SUSPICION = 0.3
MIN_PASSAGE_RELEVANCE = -4.0
MAX_RELEVANCE_BEHIND = 8.0

Signals = dict[str, float]


@dataclass
class Reading:
    excerpt: Excerpt
    relevance: float
    passage_relevance: float
    inference: Inference
    # A suspect is read twice more. A real contradiction holds in context, and from the other side.
    in_context: float = 0.0
    reversed: float = 0.0
    signals: Signals = field(default_factory=dict)


@dataclass
class Examination:
    passages: list[tuple[Passage, Signals]]
    readings: list[Reading]


def examine(library: Library, claim: ClaimPlan, passages: Sequence[Passage]) -> Examination:
    pool = [p for p in passages if not claim.about_origin or p.work.source_id == claim.origin][:PASSAGES_RANKED]
    relevance = {passage.key: score for passage, score in zip(pool, library.relevance(claim.text, pool), strict=True)}
    ranked = sorted(pool, key=lambda passage: -relevance[passage.key])[:PASSAGES_READ]
    read = [passage for passage in ranked if relevance[passage.key] >= MIN_PASSAGE_RELEVANCE]

    closest = _closest(library, claim.text, read, relevance)
    inferences = library.models.entailment.judge([(excerpt.wording(claim.text), claim.text) for excerpt, _ in closest])
    readings = [
        Reading(excerpt, score, relevance[excerpt.passage.key], inference)
        for (excerpt, score), inference in zip(closest, inferences, strict=True)
    ]
    _read_suspects_again(library, claim.text, readings)
    for reading in readings:
        reading.signals = _sentence_signals(claim.text, reading, readings) | _claim_signals(claim.text, read)
    return Examination([(p, _passage_signals(library, claim.text, p, relevance[p.key])) for p in read], readings)


def _closest(
    library: Library, claim: str, passages: Sequence[Passage], relevance: dict[str, float]
) -> list[tuple[Excerpt, float]]:
    excerpts = excerpts_in(library, passages)
    scores = library.models.reranker.score(claim, [excerpt.titled(claim) for excerpt in excerpts])

    def promise(scored: tuple[Excerpt, float]) -> float:
        excerpt, score = scored
        wording = excerpt.wording(claim)
        standing = rhetoric.states_own_result(wording) - 2 * rhetoric.only_points(wording)
        return score + relevance[excerpt.passage.key] / 2 + 6 * coverage(claim, wording) + standing

    ranked = sorted(zip(excerpts, scores, strict=True), key=promise, reverse=True)
    chosen: list[tuple[Excerpt, float]] = []
    for candidate in ranked:
        of_its_work = sum(other.snapshot.id == candidate[0].snapshot.id for other, _ in chosen)
        if of_its_work < SENTENCES_A_WORK and promise(candidate) >= promise(ranked[0]) - MAX_RELEVANCE_BEHIND:
            chosen.append(candidate)
    return chosen[:SENTENCES_JUDGED]


def _read_suspects_again(library: Library, claim: str, readings: Sequence[Reading]) -> None:
    suspects = [reading for reading in readings if reading.inference.contradiction >= SUSPICION][:SUSPECTS_READ_AGAIN]
    pairs = [
        pair for s in suspects for pair in ((s.excerpt.in_context(claim), claim), (claim, s.excerpt.wording(claim)))
    ]
    inferences = iter(library.models.entailment.judge(pairs))
    for suspect in suspects:
        suspect.in_context, suspect.reversed = next(inferences).contradiction, next(inferences).contradiction


def _passage_signals(library: Library, claim: str, passage: Passage, relevance: float) -> Signals:
    snapshot = library.sources.snapshot(passage.snapshot_id)
    text = in_terms_of(claim, passage.in_context, snapshot.abbreviations)
    whole = f"{snapshot.work.title} {snapshot.work.authors} {snapshot.text}"
    return {
        "passage_relevance": relevance / 5,
        "passage_coverage": coverage(claim, text),
        "work_coverage": _share_mentioned(list(stems(claim)), whole),
        "names_in_work": _share_mentioned([stem(name) for name in names(claim)], whole),
    }


def _sentence_signals(claim: str, reading: Reading, readings: Sequence[Reading]) -> Signals:
    excerpt = reading.excerpt
    wording = excerpt.wording(claim)
    passage = in_terms_of(claim, excerpt.passage.in_context, excerpt.snapshot.abbreviations)
    whole = f"{excerpt.snapshot.work.title} {excerpt.snapshot.work.authors} {excerpt.snapshot.text}"
    others = [other for other in readings if other is not reading]
    own = [other for other in others if other.excerpt.snapshot.id == excerpt.snapshot.id]
    named = [stem(name) for name in names(claim)]
    setting = rhetoric.setting(excerpt.text)
    return {
        "contradiction": reading.inference.contradiction,
        "contradiction_odds": _odds(reading.inference.contradiction),
        "contradiction_in_context": reading.in_context,
        "contradiction_reversed": reading.reversed,
        "entailment": reading.inference.entailment,
        "entailment_odds": _odds(reading.inference.entailment),
        "relevance": reading.relevance / 5,
        "passage_relevance": reading.passage_relevance / 5,
        "behind_the_best": (max(other.relevance for other in readings) - reading.relevance) / 5,
        "coverage": coverage(claim, wording),
        "passage_coverage": coverage(claim, passage),
        "work_coverage": _share_mentioned(list(stems(claim)), whole),
        "names_in_passage": _share_mentioned(named, passage),
        "names_in_work": _share_mentioned(named, whole),
        "own_work_supports": max((other.inference.entailment for other in own), default=0),
        "other_work_supports": max((other.inference.entailment for other in others if other not in own), default=0),
        "own_work_contradicts": max((other.inference.contradiction for other in own), default=0),
        "gives_another_figure": bool(figures(wording) and figures_missing_from(claim, passage)),
        "other_setting": bool(setting) and coverage(setting, claim) < 0.5,
        "qualifies": rhetoric.has_reservation(excerpt.text),
        "is_result": rhetoric.states_effect(wording) or rhetoric.compares(wording),
        "is_background": rhetoric.is_background(excerpt.text) or rhetoric.cites(excerpt.text),
        "is_row": excerpt.is_row,
    }


def _claim_signals(claim: str, passages: Sequence[Passage]) -> Signals:
    has_figures = bool(figures(claim))
    return {
        "figures_confirmed": has_figures and any(not figures_missing_from(claim, p.in_context) for p in passages),
        "claim_has_figures": has_figures,
        "claim_is_general": not has_figures and rhetoric.generalizes(claim),
        "claim_is_absolute": rhetoric.is_absolute(claim),
        "claim_length": math.log(len(stems(claim)) or 1),
    }


def _share_mentioned(terms: Sequence[str], text: str) -> float:
    folded = text.casefold()
    return sum(term[: max(3, len(term) - 1)] in folded for term in terms) / len(terms) if terms else 1.0


def _odds(probability: float) -> float:
    """Log odds, scaled to run from -1 to 1: they tell 0.99 from 0.999, which matters to an overconfident model."""
    clipped = min(max(probability, 0.001), 0.999)
    return math.log(clipped / (1 - clipped)) / math.log(999)
