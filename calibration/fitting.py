"""Fits a calibrator for each kind of record and each model, and adopts it only if it wins on labels it has not seen."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean, stdev

from assay.calibration.calibrators import Features, adopt, answer_features, claim_features, shipped
from assay.schemas.base import Record
from assay.schemas.calibrators import Calibrator, RecordKind
from assay.schemas.findings import Finding
from assay.schemas.results import Result
from assay.schemas.snapshots import sha256
from assay.store import Store
from assay.text.words import words

MIN_GROUPS = 30
MIN_OF_EACH_OUTCOME = 5
FOLDS = 5
INVERSE_PENALTY = 3.0
# How many standard errors better than what it replaces a calibrator must be: one-sided, 95%.
MARGIN = 1.65


class Example(Record, protected_namespaces=()):
    kind: RecordKind
    model_id: str
    group: str
    """The question or claim. Its repeats stay in one fold, and together count once."""
    features: Features
    outcome: float
    origin: str


class Fit(Record, protected_namespaces=()):
    kind: RecordKind
    model_id: str
    adopted: bool
    summary: str


def answer_example(result: Result, outcome: float, origin: str) -> Example:
    return _example("answer", result.cost_metadata.model_id, result.question, answer_features(result), outcome, origin)


def claim_example(finding: Finding, model_id: str, outcome: float, origin: str) -> Example:
    return _example("claim", model_id, finding.content, claim_features(finding), outcome, origin)


def refit(store: Store, examples: Sequence[Example]) -> list[Fit]:
    """Takes every label there is, so a calibrator that newer labels no longer bear out is withdrawn."""
    apart: defaultdict[tuple[RecordKind, str], list[Example]] = defaultdict(list)
    for example in (example for example in examples if example.features):
        apart[example.kind, example.model_id].append(example)
    fits = []
    for (kind, model_id), alike in apart.items():
        winner, reason = contest(alike, shipped(kind, model_id))
        adopt(store, kind, model_id, winner)
        outcome = f"Adopted {winner.name}" if winner else "No new calibrator"
        summary = f"{outcome} for {kind}s by {model_id}: {reason}."
        fits.append(Fit(kind=kind, model_id=model_id, adopted=bool(winner), summary=summary))
    return fits


def contest(examples: Sequence[Example], incumbent: Calibrator | None) -> tuple[Calibrator | None, str]:
    groups: defaultdict[str, list[Example]] = defaultdict(list)
    for example in examples:
        groups[example.group].append(example)
    right = sum(fmean(example.outcome for example in group) >= 0.5 for group in groups.values())
    if len(groups) < MIN_GROUPS or min(right, len(groups) - right) < MIN_OF_EACH_OUTCOME:
        needed = f"{MIN_GROUPS} different ones, with {MIN_OF_EACH_OUTCOME} right and {MIN_OF_EACH_OUTCOME} wrong"
        return None, f"{len(groups)} are labelled ({right} right), and fitting needs {needed}"

    before, after, names = [], [], sorted(groups, key=sha256)
    for held_out in (names[fold::FOLDS] for fold in range(FOLDS)):
        challenger = fit([example for example in examples if example.group not in held_out])
        before += [_loss(groups[name], incumbent) for name in held_out]
        after += [_loss(groups[name], challenger) for name in held_out]
    gains = [old - new for old, new in zip(before, after, strict=True)]
    scores = f"a cross-validated Brier score of {fmean(after):.3f} against {fmean(before):.3f}"
    if fmean(gains) <= MARGIN * stdev(gains) / math.sqrt(len(gains)):
        return None, f"{scores} is no clear gain"
    return fit(examples), scores


def fit(examples: Sequence[Example]) -> Calibrator:
    """Logistic regression. A rating between 0 and 1 counts as partly right and partly wrong."""
    from sklearn.linear_model import LogisticRegression

    first, repeats = examples[0], Counter(example.group for example in examples)
    rows = [[example.features[name] for name in first.features] for example in examples]
    shares = [(example.outcome, 1 / repeats[example.group]) for example in examples]
    weights = [right * share for right, share in shares] + [(1 - right) * share for right, share in shares]
    model = LogisticRegression(C=INVERSE_PENALTY).fit(rows * 2, [1] * len(rows) + [0] * len(rows), weights)
    fitted = {name: round(float(weight), 4) for name, weight in zip(first.features, model.coef_[0], strict=True)}
    origins = "; ".join(sorted({example.origin for example in examples}))
    return Calibrator(
        name=f"{first.kind}s-{sha256(repr(fitted))[:6]}",
        data=f"{len(repeats)} labelled {first.kind}s ({origins})",
        kind=first.kind,
        model_id=first.model_id,
        weights=fitted,
        bias=round(float(model.intercept_[0]), 4),
    )


def _loss(group: Sequence[Example], calibrator: Calibrator | None) -> float:
    return fmean(
        ((calibrator.probability(each.features) if calibrator else each.features["prior"]) - each.outcome) ** 2
        for each in group
    )


def _example(kind: RecordKind, model_id: str, text: str, features: Features, outcome: float, origin: str) -> Example:
    group = " ".join(words(text.casefold()))
    return Example(kind=kind, model_id=model_id, group=group, features=features, outcome=outcome, origin=origin)
