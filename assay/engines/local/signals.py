"""What the scorers know of a sentence or a passage.

An entailment model alone sees a contradiction wherever two sentences differ, even when they are about different things.
So most of these signals say whether the sentence is about the claim's subject.
"""

import math
from collections.abc import Iterable

from assay.engines.local.excerpts import folded_text, identity
from assay.engines.local.reading import SUSPICION, UNREAD, Examination, Reading
from assay.schemas.snapshots import Snapshot
from assay.schemas.sources import Passage
from assay.text import rhetoric
from assay.text.abbreviations import in_terms_of
from assay.text.figures import figures, figures_missing_from
from assay.text.words import content_words, coverage, is_mentioned, names, stem, stems

Signals = dict[str, float]


def passage_signals(claim: str, passage: Passage, snapshot: Snapshot, examination: Examination) -> Signals:
    whole = folded_text(snapshot)
    capitalised = [word for word in content_words(claim) if not word.islower() and not word[0].isdigit()]
    readings = [reading for reading in examination.readings if reading.excerpt.passage is passage]
    return {
        "passage_relevance": examination.relevance[passage.key] / 5,
        "passage_coverage": coverage(claim, in_terms_of(claim, passage.in_context, snapshot.abbreviations)),
        "work_coverage": _share_mentioned(content_words(claim), whole),
        "names_in_work": _share_mentioned(names(claim), whole),
        "a_name_is_unknown": _share_mentioned(capitalised, whole) < 1,
        "passage_supports": max((reading.entailment for reading in readings), default=0),
        "claim_length": math.log(len(stems(claim)) or 1),
    }


def sentence_signals(claim: str, reading: Reading, examination: Examination) -> Signals:
    excerpt = reading.excerpt
    signals = passage_signals(claim, excerpt.passage, excerpt.snapshot, examination)
    signals |= _subject(claim, reading, examination) | _opinions(reading, examination) | _kind(claim, reading)
    stating_its_figures = (
        e for e in examination.excerpts if figures(claim) and not figures_missing_from(claim, e.text)
    )
    signals["figures_confirmed"] = max((coverage(claim, e.titled(claim)) for e in stating_its_figures), default=0)
    as_close = signals["figures_confirmed"] >= max(0.3, coverage(claim, excerpt.titled(claim)) - 0.15)
    signals["figures_confirmed_as_closely"] = as_close
    supported = max(signals["own_work_supports"], signals["other_work_supports"])
    signals["general_and_supported"] = signals["claim_is_general"] * supported
    signals["specific_and_supported"] = (1 - signals["claim_is_general"]) * supported
    signals["general_and_confined"] = signals["claim_is_general"] * max(signals["other_setting"], signals["qualifies"])
    return signals


def _subject(claim: str, reading: Reading, examination: Examination) -> Signals:
    excerpt, readings = reading.excerpt, examination.readings
    wording, named = excerpt.wording(claim), names(claim)
    title_match = {
        other.excerpt.snapshot.id: len(stems(claim) & identity(other.excerpt.snapshot)) for other in readings
    }
    lacks_a_name = any(stem(name) not in stems(excerpt.premise(claim)) for name in named)
    return {
        "relevance": reading.relevance / 5,
        "behind_the_best": (max(other.relevance for other in readings) - reading.relevance) / 5,
        "coverage": coverage(claim, wording),
        "rare_words": reading.rare_words,
        "fewer_rare_words": max(other.rare_words for other in readings) - reading.rare_words,
        "names_in_sentence": _share_mentioned(named, excerpt.premise(claim).casefold()),
        "names_another": lacks_a_name and any(stem(name) not in stems(claim) for name in names(wording)),
        "another_work_is_named": title_match[excerpt.snapshot.id] < max(title_match.values()),
        "not_the_best_work": excerpt.snapshot.id != examination.passages[0].snapshot_id,
    }


def _opinions(reading: Reading, examination: Examination) -> Signals:
    closest, others = examination.readings[0], [other for other in examination.readings if other is not reading]
    own = [other for other in others if other.excerpt.snapshot.id == reading.excerpt.snapshot.id]
    # What one work's passage says does not excuse another work's contradiction.
    whole = examination.best_passage if reading.excerpt.snapshot.id == examination.passages[0].snapshot_id else None
    return {
        "best_passage_entails": odds(whole.entailment) if whole else 0,
        "best_passage_contradicts": odds(whole.contradiction) if whole else 0,
        "contradiction": reading.inference.contradiction,
        "contradiction_odds": odds(reading.inference.contradiction),
        "second_opinion": reading.second_opinion.contradiction,
        "second_opinion_odds": odds(reading.second_opinion.contradiction),
        "contradiction_reversed": reading.reversed,
        "entailment": reading.inference.entailment,
        "entailment_odds": odds(reading.inference.entailment),
        "second_entailment": reading.second_opinion.entailment,
        "second_reader_unmoved": reading.second_opinion is not UNREAD and reading.second_opinion.neutral > 0.5,
        "closest_disagrees": closest is not reading and closest.second_opinion.contradiction < SUSPICION,
        "own_work_supports": max((other.entailment for other in own), default=0),
        "other_work_supports": max((other.entailment for other in others if other not in own), default=0),
        "own_work_contradicts": max((other.inference.contradiction for other in own), default=0),
    }


def _kind(claim: str, reading: Reading) -> Signals:
    excerpt, has_figures = reading.excerpt, bool(figures(claim))
    setting = rhetoric.setting(excerpt.text)
    return {
        "gives_another_figure": bool(figures(excerpt.text) and figures_missing_from(claim, excerpt.passage.in_context)),
        "other_setting": bool(setting) and coverage(setting, claim) < 0.5,
        "qualifies": rhetoric.has_reservation(excerpt.text),
        "is_result": rhetoric.states_effect(excerpt.text) or rhetoric.compares(excerpt.text),
        "is_background": rhetoric.is_background(excerpt.text) or rhetoric.cites(excerpt.text),
        "is_row": excerpt.is_row,
        "claim_has_figures": has_figures,
        "claim_is_general": not has_figures and rhetoric.generalizes(claim),
        "claim_is_absolute": rhetoric.is_absolute(claim),
    }


def _share_mentioned(words: Iterable[str], folded: str) -> float:
    mentioned = [is_mentioned(word, folded) for word in words]
    return sum(mentioned) / len(mentioned) if mentioned else 1.0


def odds(probability: float) -> float:
    """Log odds, scaled to run from -1 to 1: they tell 0.99 from 0.999, which matters in an overconfident model."""
    clipped = min(max(probability, 0.001), 0.999)
    return math.log(clipped / (1 - clipped)) / math.log(999)
