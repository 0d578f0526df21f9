"""Whether one work says a thing. `benchmarks/fit_attesting.py` makes the scorer's coefficients."""

from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path

from assay.engines.base import SURE, ClaimPlan, Label
from assay.engines.local.excerpts import whole_premise
from assay.engines.local.reading import Reading, examine
from assay.engines.local.scorers import Scorer, shipped_scorers
from assay.engines.local.signals import Signals, odds, sentence_signals
from assay.library.library import Library
from assay.schemas.sources import Passage
from assay.text.figures import figures, figures_missing_from
from assay.text.rhetoric import cites
from assay.text.words import coverage

COEFFICIENTS = Path(__file__).with_name("attesting.json")
SENTENCES_TOGETHER = 3
PASSAGES_READ_WHOLE = 3
POSSIBLE, LIKELY = 0.5, 0.7
# A work can say a thing, or say otherwise, only on a subject that it has words for.
MIN_COVERAGE_TO_SUPPORT, MIN_COVERAGE_TO_CONTRADICT = 0.5, 0.6
MIN_RELEVANCE = 1.0


def attest(library: Library, claim: str, passages: Sequence[Passage], *, surely: bool) -> Label | None:
    testimony = Testimony(library, claim, passages)
    if not testimony.readings:
        return None
    if testimony.may_support and (label := _support(testimony, surely=surely)):
        return label
    if coverage(claim, testimony.text) < MIN_COVERAGE_TO_CONTRADICT:
        return None
    against = testimony.contradiction
    if figures_missing_from(claim, testimony.text) and (instead := _own_figure(claim, testimony.readings)):
        return instead.excerpt.label("contradicts", against.strength if against else LIKELY)
    return against


class Testimony:
    """What one work has to say on a claim. A writer's summary often draws on more than any one sentence of it."""

    def __init__(self, library: Library, claim: str, passages: Sequence[Passage]) -> None:
        self.library = library
        self.claim = claim
        self._examination = examine(library, ClaimPlan(text=claim, criterion=""), passages)
        # A table's row with a citation in it is another work's result.
        self.readings = [r for r in self._examination.readings if not (r.excerpt.is_row and cites(r.excerpt.text))]
        self._examination.readings = self.readings
        self.text = "\n".join(passage.in_context for passage in self._examination.passages)

    @property
    def may_support(self) -> bool:
        is_on_subject = coverage(self.claim, self.text) >= MIN_COVERAGE_TO_SUPPORT or self.best.entailment >= SURE
        return is_on_subject and not figures_missing_from(self.claim, self.text)

    @cached_property
    def best(self) -> Reading:
        """The sentence that comes nearest to bearing the claim out: the closest, where none does."""
        stating = [r for r in self.readings if not figures_missing_from(self.claim, r.excerpt.premise(self.claim))]
        readings = stating or self.readings
        entailing = [reading for reading in readings if reading.entailment >= POSSIBLE]
        return max(entailing, key=lambda r: r.second_opinion.entailment + r.inference.entailment, default=readings[0])

    @cached_property
    def contradiction(self) -> Label | None:
        for reading in self.readings:
            match shipped_scorers().stance(sentence_signals(self.claim, reading, self._examination)):
                case "contradicts", strength:
                    return reading.excerpt.label("contradicts", strength)
        return None

    @property
    def closest_together(self) -> str:
        excerpts = sorted((r.excerpt for r in self.readings[:SENTENCES_TOGETHER]), key=lambda excerpt: excerpt.start)
        sentences = dict.fromkeys(excerpt.premise(self.claim) for excerpt in excerpts)
        return self._signed(f"{self.best.excerpt.passage.work.title}. {' '.join(sentences)}")

    def signals(self) -> Signals:
        closest, passages = self.readings[0], self._examination.passages[:PASSAGES_READ_WHOLE]
        wholes = (self._signed(whole_premise(self.library, passage, self.claim)) for passage in passages)
        premises = [self.closest_together, *wholes]
        together, *each = self.library.models.entailment.judge([(premise, self.claim) for premise in premises])
        passage = max(each, key=lambda inference: inference.entailment)
        return {
            "sentence_entails": odds(max(reading.inference.entailment for reading in self.readings)),
            "closest_entails": odds(closest.second_opinion.entailment),
            "closest_contradicts": odds(closest.second_opinion.contradiction),
            "sentences_entail": odds(together.entailment),
            "sentences_contradict": odds(together.contradiction),
            "passage_entails": odds(passage.entailment),
            "passage_contradicts": odds(passage.contradiction),
            "is_contradicted": self.contradiction.strength if self.contradiction else 0,
            "relevance": max(reading.relevance for reading in self.readings) / 5,
        }

    def _signed(self, premise: str) -> str:
        """An entailment model will not assume who did what a sentence tells in the passive."""
        authors = self.best.excerpt.passage.work.names
        return f"{authors} report: {premise}" if authors and authors in self.claim else premise


@cache
def _attesting_scorer() -> Scorer:
    return Scorer.model_validate_json(COEFFICIENTS.read_bytes())


def _support(testimony: Testimony, *, surely: bool) -> Label | None:
    strength, needed = testimony.best.second_opinion.entailment, SURE
    if strength < SURE and not surely:
        scorer = _attesting_scorer()
        strength, needed = scorer.probability(testimony.signals()), scorer.threshold
    elif strength < SURE and not testimony.contradiction:
        [opinion] = testimony.library.models.second_opinion.judge([(testimony.closest_together, testimony.claim)])
        strength = opinion.entailment
    return testimony.best.excerpt.label("supports", strength) if strength >= needed else None


def _own_figure(claim: str, readings: Sequence[Reading]) -> Reading | None:
    """What the work gives in place of the claim's figure. Prose reads better than a row."""
    stating = (r for r in readings if r.relevance >= MIN_RELEVANCE and figures(r.excerpt.text))
    return max(stating, key=lambda r: (not r.excerpt.is_row, coverage(claim, r.excerpt.text)), default=None)
