"""Labels passages for or against a claim."""

from collections.abc import Sequence

from assay.engines.base import ClaimPlan, Judgement, Label
from assay.engines.local.excerpts import Excerpt, excerpts_in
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


def judge(library: Library, claim: ClaimPlan, passages: Sequence[Passage], rivals: Sequence[Passage]) -> Judgement:
    pool = [p for p in passages if not claim.about_origin or p.work.source_id == claim.origin][:PASSAGES_RANKED]
    ranked = sorted(zip(library.relevance(claim.text, pool), pool, strict=True), key=lambda pair: -pair[0])
    on_subject = [
        passage
        for score, passage in ranked[:PASSAGES_READ]
        if score >= MIN_RELEVANCE and coverage(claim.text, passage.in_context) >= MIN_COVERAGE
    ]
    must_read = [] if claim.about_origin else excerpts_in(library, rivals)
    closest = [e for e in _closest(library, claim.text, on_subject) if not any(e.text in m.text for m in must_read)]
    excerpts = must_read + closest[: max(SENTENCES_PER_WORK, SENTENCES_JUDGED - len(must_read))]
    inferences = library.models.entailment.judge([(excerpt.wording(claim.text), claim.text) for excerpt in excerpts])
    backing = {e.snapshot.id for e, i in zip(excerpts, inferences, strict=True) if i.entailment >= MIN_STRENGTH}
    labels = []
    for excerpt, inference in zip(excerpts, inferences, strict=True):
        stance: Stance = "supports"
        if inference.contradiction >= MIN_STRENGTH and (excerpt in must_read or _can_contradict(claim, excerpt)):
            confined = coverage(rhetoric.setting(excerpt.text) or claim.text, claim.text) < MIN_COVERAGE
            divided = excerpt.snapshot.id in backing or excerpt.passage.work.source_id == claim.origin
            stance = "narrows" if confined or divided else "contradicts"
        elif inference.entailment < MIN_STRENGTH:
            continue
        strength = max(inference.entailment, inference.contradiction)
        labels.append(Label(**excerpt.pointer.model_dump(), stance=stance, strength=strength))
    return Judgement(on_subject=[passage.key for passage in on_subject], labels=labels)


def _can_contradict(claim: ClaimPlan, excerpt: Excerpt) -> bool:
    """It must be a result of the same kind, in largely the same words."""
    wording = excerpt.wording(claim.text)
    if claim.about_origin:
        return coverage(claim.text, wording) >= MIN_STRENGTH
    is_result = rhetoric.states_effect(wording) and not rhetoric.is_background(excerpt.text)
    return coverage(claim.text, wording) >= MIN_COVERAGE and (is_result or not rhetoric.states_effect(claim.text))


def _closest(library: Library, claim: str, passages: Sequence[Passage]) -> list[Excerpt]:
    excerpts = excerpts_in(library, passages)
    scores = library.models.reranker.score(claim, [excerpt.titled(claim) for excerpt in excerpts])
    chosen: list[Excerpt] = []
    for _, excerpt in sorted(zip(scores, excerpts, strict=True), key=lambda pair: -pair[0]):
        if sum(other.snapshot is excerpt.snapshot for other in chosen) < SENTENCES_PER_WORK:
            chosen.append(excerpt)
    return chosen[:SENTENCES_JUDGED]
