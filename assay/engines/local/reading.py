"""Picks the sentences that bear on a claim, and has the entailment models read them."""

from collections.abc import Sequence
from dataclasses import dataclass

from assay.engines.base import ClaimPlan
from assay.engines.local.excerpts import Excerpt, excerpts_in, rare_words, whole_premise
from assay.inference.models import Inference
from assay.library.library import Library
from assay.schemas.sources import Passage
from assay.text import rhetoric
from assay.text.figures import figures
from assay.text.words import coverage

PASSAGES_RANKED = 18
PASSAGES_READ = 7
SENTENCES_JUDGED = 9
SENTENCES_A_WORK = 7
SUSPECTS_READ_AGAIN = 2
SUSPICION = 0.3
MIN_PASSAGE_RELEVANCE = -4.0
MAX_PROMISE_BEHIND = 10.0
MIN_OWN_COVERAGE = 0.25
UNREAD = Inference(0, 1, 0)


@dataclass(eq=False)
class Reading:
    excerpt: Excerpt
    relevance: float
    rare_words: float
    inference: Inference
    # A real contradiction holds for a larger model too, and from the other side.
    second_opinion: Inference = UNREAD
    reversed: float = 0.0

    @property
    def entailment(self) -> float:
        return max(self.inference.entailment, self.second_opinion.entailment)


@dataclass
class Examination:
    passages: list[Passage]
    relevance: dict[str, float]
    """By passage key."""
    excerpts: list[Excerpt]
    readings: list[Reading]
    best_passage: Inference | None = None
    """Read whole, if a sentence of its work seems to contradict the claim: that may be of a neighbouring result."""


def examine(library: Library, claim: ClaimPlan, passages: Sequence[Passage]) -> Examination:
    pool = [p for p in passages if not claim.about_origin or p.work.source_id == claim.origin][:PASSAGES_RANKED]
    relevance = {passage.key: score for passage, score in zip(pool, library.relevance(claim.text, pool), strict=True)}
    ranked = sorted(pool, key=lambda passage: -relevance[passage.key])[:PASSAGES_READ]
    read = [passage for passage in ranked if relevance[passage.key] >= MIN_PASSAGE_RELEVANCE]

    # A sentence is read with the one that it leans on, and must not be quoted for what only that one says.
    excerpts = [
        excerpt
        for excerpt in excerpts_in(library, read)
        if not rhetoric.leans_back(excerpt.text) or coverage(claim.text, excerpt.text) >= MIN_OWN_COVERAGE
    ]
    closest = _closest(library, claim.text, excerpts, relevance)
    inferences = library.models.entailment.judge([(excerpt.premise(claim.text), claim.text) for excerpt, *_ in closest])
    readings = [Reading(*scored, inference) for scored, inference in zip(closest, inferences, strict=True)]
    _read_again(library, claim.text, readings)
    examination = Examination(read, relevance, excerpts, readings)
    suspected = {r.excerpt.snapshot.id for r in readings if r.second_opinion.contradiction >= SUSPICION}
    if suspected and read[0].snapshot_id in suspected:
        premise = whole_premise(library, read[0], claim.text)
        [examination.best_passage] = library.models.entailment.judge([(premise, claim.text)])
    return examination


def _closest(
    library: Library, claim: str, excerpts: Sequence[Excerpt], relevance: dict[str, float]
) -> list[tuple[Excerpt, float, float]]:
    scores = library.models.reranker.score(claim, [excerpt.titled(claim) for excerpt in excerpts])
    has_figures = bool(figures(claim))

    def promise(scored: tuple[Excerpt, float, float]) -> float:
        excerpt, score, rare = scored
        standing = rhetoric.states_own_result(excerpt.text) - 2 * rhetoric.only_points(excerpt.text)
        standing += 2 * (has_figures and bool(figures(excerpt.text)))
        return score + relevance[excerpt.passage.key] / 2 + 10 * rare + standing

    ranked = sorted(zip(excerpts, scores, rare_words(claim, excerpts), strict=True), key=promise, reverse=True)
    chosen: list[tuple[Excerpt, float, float]] = []
    for candidate in ranked:
        of_its_work = sum(other.snapshot.id == candidate[0].snapshot.id for other, *_ in chosen)
        if of_its_work < SENTENCES_A_WORK and promise(candidate) >= promise(ranked[0]) - MAX_PROMISE_BEHIND:
            chosen.append(candidate)
    return chosen[:SENTENCES_JUDGED]


def _read_again(library: Library, claim: str, readings: Sequence[Reading]) -> None:
    """The larger model reads the closest sentence, and the first suspects."""
    suspects = [reading for reading in readings if reading.inference.contradiction >= SUSPICION]
    chosen = list(dict.fromkeys([*readings[:1], *suspects[:SUSPECTS_READ_AGAIN]]))
    opinions = library.models.second_opinion.judge([(reading.excerpt.premise(claim), claim) for reading in chosen])
    for reading, opinion in zip(chosen, opinions, strict=True):
        reading.second_opinion = opinion
    confirmed = [reading for reading in chosen if reading.second_opinion.contradiction >= SUSPICION]
    reversals = library.models.entailment.judge([(claim, reading.excerpt.premise(claim)) for reading in confirmed])
    for reading, reversal in zip(confirmed, reversals, strict=True):
        reading.reversed = reversal.contradiction
