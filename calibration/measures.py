"""How far confidence is from what happened. Each takes (confidence, outcome) pairs, both from 0 to 1."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

Pairs = Sequence[tuple[float, float]]


def brier(pairs: Pairs) -> float:
    return fmean((confidence - outcome) ** 2 for confidence, outcome in pairs)


def calibration_error(pairs: Pairs, bins: int = 10) -> float:
    """The gap between confidence and outcome in each band of equal width, weighted by the band's size."""
    gaps: defaultdict[int, float] = defaultdict(float)
    for confidence, outcome in pairs:
        gaps[min(int(confidence * bins), bins - 1)] += confidence - outcome
    return sum(map(abs, gaps.values())) / len(pairs)
