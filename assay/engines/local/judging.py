"""Labels passages for or against a claim."""

from collections.abc import Sequence

from assay.engines.base import ClaimPlan, Judgement, Label
from assay.engines.local.excerpts import Excerpt, excerpts_of
from assay.library.library import Library
from assay.schemas.findings import Stance
from assay.schemas.sources import Passage
from assay.text import rhetoric
from assay.text.words import coverage

PASSAGES_RANKED = 16
PASSAGES_READ = 6
SENTENCES_JUDGED = 6
SENTENCES_PER_WORK = 3
MIN_RELEVANCE = -1.0
MIN_COVERAGE = 0.4
MIN_STRENGTH = 0.8


def judge(library: Library, claim: ClaimPlan, passages: Sequence[Passage]) -> Judgement:
    pool = [p for p in passages if claim.about in (None, p.work.source_id)][:PASSAGES_RANKED]
    ranked = sorted(zip(library.relevance(claim.text, pool), pool, strict=True), key=lambda pair: -pair[0])
    on_subject = [
        passage
        for score, passage in ranked[:PASSAGES_READ]
        if score >= MIN_RELEVANCE and coverage(claim.text, passage.in_context) >= MIN_COVERAGE
    ]
    excerpts = _closest(library, claim.text, on_subject)
    inferences = library.models.entailment.judge([(excerpt.wording(claim.text), claim.text) for excerpt in excerpts])
    labels = []
    for excerpt, inference in zip(excerpts, inferences, strict=True):
        stance: Stance = "supports" if inference.entailment > inference.contradiction else "contradicts"
        if (strength := max(inference.entailment, inference.contradiction)) >= MIN_STRENGTH:
            labels.append(Label(**excerpt.pointer.model_dump(), stance=stance, strength=strength))
    return Judgement(on_subject=[passage.key for passage in on_subject], labels=labels)


def _closest(library: Library, claim: str, passages: Sequence[Passage]) -> list[Excerpt]:
    excerpts = [
        excerpt
        for passage in passages
        for excerpt in excerpts_of(library.sources.snapshot(passage.snapshot_id), passage)
        if not rhetoric.reports_others(excerpt.text)
    ]
    scores = library.models.reranker.score(claim, [excerpt.titled(claim) for excerpt in excerpts])
    chosen: list[Excerpt] = []
    for _, excerpt in sorted(zip(scores, excerpts, strict=True), key=lambda pair: -pair[0]):
        if sum(other.snapshot is excerpt.snapshot for other in chosen) < SENTENCES_PER_WORK:
            chosen.append(excerpt)
    return chosen[:SENTENCES_JUDGED]
