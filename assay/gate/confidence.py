"""Confidence before calibration: a fixed ordering of outcomes, not a measured probability."""

from collections.abc import Sequence
from statistics import mean

from assay.gate.independence import count_independent
from assay.gate.support import supporting_works
from assay.schemas.findings import Finding, Verdict

# By the number of independent works in support: none, one, and two or more.
_PRIORS: dict[Verdict, tuple[float, float, float]] = {
    "falsified": (0.1, 0.3, 0.4),
    "weakened": (0.35, 0.5, 0.6),
    "inconclusive": (0.5, 0.5, 0.5),
    "survived": (0.55, 0.8, 0.9),
}
CAP_WITH_UNMATCHED_FIGURE = 0.4
CAP_WHEN_DISPUTED = 0.5


def finding_confidence(finding: Finding) -> float:
    prior = _PRIORS[finding.verdict][min(2, count_independent(supporting_works(finding)))]
    return min(prior, CAP_WITH_UNMATCHED_FIGURE) if finding.assay.unmatched_figures else prior


def answer_confidence(shown: Sequence[Finding], relevance: float, *, disputed: bool) -> float:
    """How likely the findings shown are to be true, scaled down where they fit the question poorly."""
    if not shown:
        return 0.0
    confidence = mean(finding.provenance.confidence for finding in shown) * (0.5 + relevance / 2)
    return round(min(confidence, CAP_WHEN_DISPUTED) if disputed else confidence, 2)
