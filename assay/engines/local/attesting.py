"""Whether one work says a thing. The thresholds come from the tuning half of `benchmarks/attribution.py`."""

from collections.abc import Sequence

from assay.engines.base import ClaimPlan, Label
from assay.engines.local.reading import Examination, Reading, examine
from assay.engines.local.scorers import shipped_scorers
from assay.engines.local.signals import sentence_signals
from assay.library.library import Library
from assay.schemas.findings import Stance
from assay.schemas.sources import Passage
from assay.text.figures import figures, figures_missing_from
from assay.text.rhetoric import cites
from assay.text.words import coverage

SENTENCES_TOGETHER = 3
APPARENT, LIKELY, SURE = 0.5, 0.7, 0.9
UNOPPOSED = 0.1
# A work can say otherwise only on a subject that it has words for.
MIN_COVERAGE = 0.6
MIN_RELEVANCE, CLOSE_RELEVANCE = 1.0, 3.0


def attest(library: Library, claim: str, passages: Sequence[Passage], *, surely: bool) -> Label | None:
    examination = examine(library, ClaimPlan(text=claim, criterion=""), passages)
    # A table's row with a citation in it is another work's result.
    examination.readings = [r for r in examination.readings if not (r.excerpt.is_row and cites(r.excerpt.text))]
    if not (readings := examination.readings):
        return None
    text = "\n".join(passage.in_context for passage in examination.passages)
    has_its_figures = not figures_missing_from(claim, text)
    stating_them = [r for r in readings if not figures_missing_from(claim, r.excerpt.premise(claim))] or readings
    best = max(stating_them, key=lambda reading: reading.second_opinion.entailment + reading.inference.entailment)
    if has_its_figures and best.second_opinion.entailment >= SURE:
        return _label(best, "supports", best.second_opinion.entailment)

    against = _contradiction(claim, examination)
    if has_its_figures and not against:
        closest = readings[:SENTENCES_TOGETHER]
        premise = _together(claim, closest)
        [opinion] = library.models.second_opinion.judge([(premise, claim)])
        if opinion.entailment >= (SURE if surely else LIKELY):
            return _label(best, "supports", opinion.entailment)
        # An entailment model will not assume what a summary spells out and the sentences leave to their context.
        is_close = coverage(claim, premise) >= MIN_COVERAGE and max(r.relevance for r in closest) >= CLOSE_RELEVANCE
        if is_close and not surely and opinion.contradiction < UNOPPOSED:
            return _label(closest[0], "supports", APPARENT)
    if coverage(claim, text) < MIN_COVERAGE:
        return None
    if not has_its_figures and (instead := _own_figure(claim, readings)):
        return _label(instead, "contradicts", against.strength if against else LIKELY)
    return against


def _own_figure(claim: str, readings: Sequence[Reading]) -> Reading | None:
    """What the work gives in place of the claim's figure. Prose reads better than a row."""
    stating = (r for r in readings if r.relevance >= MIN_RELEVANCE and figures(r.excerpt.text))
    return max(stating, key=lambda r: (not r.excerpt.is_row, coverage(claim, r.excerpt.text)), default=None)


def _contradiction(claim: str, examination: Examination) -> Label | None:
    for reading in examination.readings:
        match shipped_scorers().stance(sentence_signals(claim, reading, examination)):
            case "contradicts", strength:
                return _label(reading, "contradicts", strength)
    return None


def _together(claim: str, readings: Sequence[Reading]) -> str:
    """A writer's summary often draws on several sentences, none of which bears it out alone."""
    excerpts = sorted((reading.excerpt for reading in readings), key=lambda excerpt: excerpt.start)
    return f"{excerpts[0].passage.work.title}. " + " ".join(dict.fromkeys(each.premise(claim) for each in excerpts))


def _label(reading: Reading, stance: Stance, strength: float) -> Label:
    return Label(**reading.excerpt.pointer.model_dump(), stance=stance, strength=round(strength, 3))
