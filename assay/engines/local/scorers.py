"""Small scorers that turn a sentence's signals into a stance. `benchmarks/fit_gate.py` makes their coefficients."""

import math
from collections.abc import Callable
from functools import cache
from pathlib import Path

from assay.engines.local.reading import SUSPICION
from assay.engines.local.signals import Signals
from assay.schemas.base import Record
from assay.schemas.findings import Stance

COEFFICIENTS = Path(__file__).with_name("coefficients.json")


def _may_contradict(signals: Signals) -> bool:
    return signals["second_opinion"] >= SUSPICION


def _may_narrow(signals: Signals) -> bool:
    """It disagrees; or it is among the closest sentences, and confines what the claim states as a rule."""
    return _may_contradict(signals) or bool(signals["general_and_confined"] and signals["fewer_rare_words"] <= 0.2)


def _may_support(signals: Signals) -> bool:
    return max(signals["entailment"], signals["second_entailment"]) >= 0.2


# A scorer sees only sentences that a reader could accept as the quote for its stance.
ELIGIBLE: dict[Stance, Callable[[Signals], bool]] = {
    "contradicts": _may_contradict,
    "narrows": _may_narrow,
    "supports": _may_support,
}


class Scorer(Record):
    weights: dict[str, float]
    bias: float
    threshold: float

    def probability(self, signals: Signals) -> float:
        return 1 / (1 + math.exp(-self.bias - sum(weight * signals[name] for name, weight in self.weights.items())))

    def accepts(self, signals: Signals) -> bool:
        return self.probability(signals) >= self.threshold


class Scorers(Record):
    on_subject: Scorer
    stances: dict[Stance, Scorer]

    def stance(self, signals: Signals) -> tuple[Stance, float] | None:
        """The most damaging stance that applies, and its probability."""
        for stance, is_eligible in ELIGIBLE.items():
            if is_eligible(signals) and self.stances[stance].accepts(signals):
                return stance, self.stances[stance].probability(signals)
        return None


@cache
def shipped_scorers() -> Scorers:
    return Scorers.model_validate_json(COEFFICIENTS.read_bytes())
