"""Fits the local engine's coefficients on the tuning split: python -m benchmarks.fit_gate DATA_DIR

Most labels belong to a claim and not to a sentence, so each scorer is a logistic regression on a claim's
highest-scoring sentence. It prints cross-validated outcomes, from which the thresholds below were chosen.
Signals are kept under --work; delete them after a change to search, the models or the signals.
"""

import pickle
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from assay.engines.base import ClaimPlan, Judgement
from assay.engines.local import LocalEngine
from assay.engines.local.reading import examine
from assay.engines.local.scorers import COEFFICIENTS, ELIGIBLE, Scorer, Scorers
from assay.engines.local.signals import Signals, passage_signals, sentence_signals
from assay.schemas.findings import Stance
from assay.schemas.sources import Passage
from assay.tasks.counter_search import CounterSearch
from benchmarks.claims import Case, Corpus, cases, open_corpus, start_run
from benchmarks.measuring import parser

SCIFACT_SAMPLE = {"true": 130, "false": 100, "no evidence": 70}
FOLDS = 5
RIDGE = 0.3
SHARPNESS = 3.0
THRESHOLDS = {"contradicts": 0.52, "narrows": 0.2, "supports": 0.5, "on_subject": 0.7, "attests": 0.5}

# The signals of each scorer, with the sign that each must have. The signs keep a small sample from teaching nonsense.
_SAME_SUBJECT = "relevance passage_relevance coverage rare_words passage_coverage work_coverage names_in_sentence"
_OTHER_SUBJECT = "behind_the_best fewer_rare_words names_another another_work_is_named not_the_best_work is_background"
_CONTRADICTION = "contradiction contradiction_odds second_opinion second_opinion_odds contradiction_reversed"
SIGNS = {
    "contradicts": (
        f"{_CONTRADICTION} {_SAME_SUBJECT} own_work_contradicts gives_another_figure is_result"
        " best_passage_contradicts",
        f"{_OTHER_SUBJECT} own_work_supports other_work_supports other_setting qualifies is_row figures_confirmed"
        " figures_confirmed_as_closely closest_disagrees claim_is_general general_and_supported general_and_confined"
        " best_passage_entails",
    ),
    "narrows": (
        f"{_CONTRADICTION} {_SAME_SUBJECT} other_setting qualifies is_result claim_is_general claim_is_absolute"
        " general_and_supported general_and_confined",
        f"{_OTHER_SUBJECT} specific_and_supported is_row claim_has_figures claim_length best_passage_entails",
    ),
    "supports": (
        f"entailment entailment_odds second_entailment {_SAME_SUBJECT}",
        f"{_OTHER_SUBJECT} own_work_contradicts second_opinion second_reader_unmoved",
    ),
    "on_subject": (
        "passage_relevance passage_coverage work_coverage names_in_work passage_supports claim_length",
        "a_name_is_unknown",
    ),
    "attests": (
        "sentence_entails closest_entails sentences_entail passage_entails relevance",
        "closest_contradicts sentences_contradict passage_contradicts is_contradicted",
    ),
}

Bag = tuple[list[Signals], bool]


@dataclass
class Examined:
    case: Case
    testable: bool = True
    passages: list[Signals] = field(default_factory=list)
    sentences: list[tuple[str, Signals]] = field(default_factory=list)


class _Recorder(LocalEngine):
    examined: Examined

    def judge(self, claim: ClaimPlan, passages: Sequence[Passage], rivals: Sequence[Passage]) -> Judgement:
        examination = examine(self._library, claim, passages)
        for passage in examination.passages:
            snapshot = self._library.sources.snapshot(passage.snapshot_id)
            self.examined.passages.append(passage_signals(claim.text, passage, snapshot, examination))
        for reading in examination.readings:
            source_id = reading.excerpt.passage.work.source_id
            self.examined.sentences.append((source_id, sentence_signals(claim.text, reading, examination)))
        return Judgement()


def examine_corpus(data: Path, work: Path, corpus: Corpus) -> list[Examined]:
    cache = work / f"signals-{corpus}.pickle"
    if not cache.exists():
        chosen = cases(data, corpus, "tune")
        if corpus == "scifact":
            chosen = [
                c for truth, size in SCIFACT_SAMPLE.items() for c in [c for c in chosen if c.truth == truth][:size]
            ]
        space = open_corpus(data, work, corpus)
        run, recorder, found = start_run(space, chosen), _Recorder(space.library), []
        for case, finding in zip(chosen, space.store.findings.of_run(run.id), strict=True):
            plans, search = recorder.split(finding), CounterSearch(space, run, recorder, finding)
            recorder.examined = Examined(case, all(plan.testable for plan in plans))
            for plan in plans:
                search.test(plan, search.plan(plan))
            found.append(vars(recorder.examined))
        cache.write_bytes(pickle.dumps(found))
    return [Examined(**fields) for fields in pickle.loads(cache.read_bytes())]


def stance_bags(stance: Stance, examined: Examined) -> list[Bag]:
    """Groups of sentences, of which at least one has the stance or none has."""
    case = examined.case
    eligible = [(source, signals) for source, signals in examined.sentences if ELIGIBLE[stance](signals)]
    wanted = {"contradicts": "false", "narrows": "overstated", "supports": "true"}[stance]
    if case.truth == wanted:
        return [([signals for source, signals in eligible if source in case.sources], True)]
    unclear = {"contradicts": (), "narrows": ("false", "no evidence"), "supports": ("overstated",)}[stance]
    return [] if case.truth in unclear else [([signals for _, signals in eligible], False)]


def fit_scorer(name: str, bags: Sequence[Bag]) -> Scorer:
    rising, falling = (names.split() for names in SIGNS[name])
    names = rising + falling
    bags = [bag for bag in bags if bag[0]]
    size = max(len(members) for members, _ in bags)
    inputs, present = np.zeros((len(bags), size, len(names) + 1)), np.zeros((len(bags), size), bool)
    for at, (members, _) in enumerate(bags):
        inputs[at, : len(members)] = [[*(signals[name] for name in names), 1] for signals in members]
        present[at, : len(members)] = True
    labels = np.array([label for _, label in bags], float)

    def loss(parameters: np.ndarray) -> float:
        scores = np.where(present, inputs @ parameters, -np.inf)
        best = np.logaddexp.reduce(SHARPNESS * scores, axis=1) / SHARPNESS  # A smooth maximum.
        likely = np.clip(np.where(labels, expit(best), expit(-best)), 1e-9, 1)
        return float(-np.log(likely).sum() + RIDGE * np.sum(parameters[:-1] ** 2))

    bounds = [(0, None)] * len(rising) + [(None, 0)] * len(falling) + [(None, None)]
    *weights, bias = minimize(loss, np.zeros(len(bounds)), bounds=bounds).x.round(3).tolist()
    kept = {name: weight for name, weight in zip(names, weights, strict=True) if weight}
    return Scorer(weights=kept, bias=bias, threshold=THRESHOLDS[name])


def fit(examples: Sequence[Examined]) -> Scorers:
    clear = (example for example in examples if example.case.truth in ("true", "overstated", "untestable"))
    subjects = [(example.passages, example.case.truth != "untestable") for example in clear]
    return Scorers(
        on_subject=fit_scorer("on_subject", subjects),
        stances={
            stance: fit_scorer(stance, [b for e in examples for b in stance_bags(stance, e)]) for stance in ELIGIBLE
        },
    )


def cross_validated(examples: Sequence[Examined]) -> list[tuple[Examined, Scorers]]:
    """Each example, with scorers that were fitted without any claim on its source."""
    groups = [min(e.case.sources, default=e.case.claim) for e in examples]
    fold_of = {group: at % FOLDS for at, group in enumerate(sorted(set(groups)))}
    folds = [fold_of[group] for group in groups]
    fitted = [fit([e for e, its in zip(examples, folds, strict=True) if its != fold]) for fold in range(FOLDS)]
    return [(example, fitted[fold]) for example, fold in zip(examples, folds, strict=True)]


def verdict(examined: Examined, scorers: Scorers) -> str:
    stances = {found[0] for _, signals in examined.sentences if (found := scorers.stance(signals))}
    if not examined.testable or not (stances or any(map(scorers.on_subject.accepts, examined.passages))):
        return "inconclusive"
    return "falsified" if "contradicts" in stances else "weakened" if "narrows" in stances else "survived"


def print_outcomes(judged: Sequence[tuple[Examined, Scorers]]) -> None:
    outcomes: dict[tuple[bool, str], Counter[str]] = {}
    for examined, scorers in judged:
        key = (examined.case.origin == "scifact", examined.case.truth)
        outcomes.setdefault(key, Counter())[verdict(examined, scorers)] += 1
    for (is_scifact, truth), counts in sorted(outcomes.items()):
        shares = ", ".join(f"{name} {count / counts.total():.0%}" for name, count in sorted(counts.items()))
        print(f"{'SciFact' if is_scifact else 'papers':8}{truth:12}{counts.total():4}  {shares}")


def main() -> None:
    arguments = parser(__doc__).parse_args()
    examples = [e for corpus in get_args(Corpus) for e in examine_corpus(arguments.data, arguments.work, corpus)]
    print_outcomes(cross_validated(examples))
    COEFFICIENTS.write_text(fit(examples).model_dump_json(indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
