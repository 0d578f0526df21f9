"""Labels sentences for or against a claim."""

from collections.abc import Iterator, Sequence

from assay.engines.base import ClaimPlan, Judgement, Label
from assay.engines.local.claims import claims_of
from assay.engines.local.excerpts import Excerpt, excerpts_in
from assay.engines.local.reading import Examination, examine
from assay.engines.local.scorers import shipped_scorers
from assay.engines.local.signals import passage_signals, sentence_signals
from assay.gate.credibility import credibility
from assay.library.library import Library
from assay.schemas.sources import Passage
from assay.text import rhetoric
from assay.text.words import coverage

RIVAL_CONTRADICTION = 0.9
SAME_SETTING = 0.5
# A quoted sentence keeps its own hedges and details. It is less often overstated than a claim in someone's own words,
# and less often borne out in full by another sentence.
MIN_STRENGTH_ON_A_QUOTE = {"narrows": 0.5, "supports": 0.8}


def judge(library: Library, claim: ClaimPlan, passages: Sequence[Passage], rivals: Sequence[Passage]) -> Judgement:
    labels = list(_rival_labels(library, claim, rivals))
    standing = {rival.key: credibility(rival.work) for rival in rivals}
    if any(label.stance == "contradicts" and standing[label.passage_key] == "credible" for label in labels):
        return Judgement(on_subject=[label.passage_key for label in labels], labels=labels)  # Nothing can save it.

    examination = examine(library, claim, passages)
    quoted = {label.quote for label in labels}
    labels += [label for label in _labels(claim, examination) if label.quote not in quoted]

    on_subject = [label.passage_key for label in labels]
    for passage in examination.passages:
        signals = passage_signals(claim.text, passage, library.sources.snapshot(passage.snapshot_id), examination)
        is_its_source = passage.work.source_id == claim.origin
        if is_its_source or shipped_scorers().on_subject.accepts(signals):
            on_subject.append(passage.key)
    return Judgement(on_subject=list(dict.fromkeys(on_subject)), labels=labels)


def _labels(claim: ClaimPlan, examination: Examination) -> Iterator[Label]:
    for reading in examination.readings:
        match shipped_scorers().stance(sentence_signals(claim.text, reading, examination)):
            case "contradicts", strength if claim.origin:
                yield from _conflict_of_results(claim, reading.excerpt, strength)
            case stance, strength if claim.origin and strength < MIN_STRENGTH_ON_A_QUOTE[stance]:
                continue
            case stance, strength:
                yield reading.excerpt.label(stance, strength)


def _rival_labels(library: Library, claim: ClaimPlan, rivals: Sequence[Passage]) -> Iterator[Label]:
    """Other answers to the same question share its subject, so only their conflict is in doubt.

    Each pair is read both ways, so that two findings never disagree about whether they disagree.
    """
    for excerpt in excerpts_in(library, [] if claim.about_origin else rivals):
        general = [rival.text for rival in claims_of(excerpt.snapshot, excerpt.quote) if not rival.about_origin]
        pairs = [pair for text in general for pair in ((text, claim.text), (claim.text, text))]
        strength = max((each.contradiction for each in library.models.second_opinion.judge(pairs)), default=0)
        if strength >= RIVAL_CONTRADICTION:
            yield from _conflict_of_results(claim, excerpt, strength)


def _conflict_of_results(claim: ClaimPlan, excerpt: Excerpt, strength: float) -> Iterator[Label]:
    """Between two works' sentences, an exception narrows a rule, and a rule does not refute its exception."""
    if _is_confined(excerpt.text, claim.text):
        yield excerpt.label("narrows", strength)
    elif not _is_confined(claim.text, excerpt.text):
        says_both = excerpt.passage.work.source_id == claim.origin
        yield excerpt.label("narrows" if says_both else "contradicts", strength)


def _is_confined(sentence: str, other: str) -> bool:
    """Whether the sentence speaks of a setting that the other does not."""
    setting = rhetoric.setting(sentence)
    return bool(setting) and coverage(setting, other) < SAME_SETTING
