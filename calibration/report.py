"""One night's report, with the figures of all nights up to it."""

from collections.abc import Sequence
from typing import Literal

from assay.calibration.drops import compare
from assay.calibration.figures import all_figures
from assay.calibration.scoring import Scored
from assay.errors import AssayError, InputError
from assay.schemas.calibration import Comparison, Night, Report, Score
from assay.store import Store

CASES_NAMED = 10
# With less than this left, in US dollars, a run would be cut short, and would measure the cap.
LEAST_TO_START_ON = 0.25


class FailedNightError(AssayError):
    """A night ran to its end, and shows a real drop or nothing but failures."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report

    def __str__(self) -> str:
        return self.report.summary


def nights_named(store: Store, name: str | None) -> list[Night]:
    """With no name, all of them. The earliest first."""
    nights = store.calibration.nights()
    if not nights:
        raise InputError("No calibration has run yet. Start one with `assay calibrate run`.")
    if named := [night for night in nights if name in (None, night.name)]:
        return named
    latest = ", ".join(list(dict.fromkeys(night.name for night in reversed(nights)))[:5])
    raise InputError(f"No night is named {name!r}. The latest are {latest}.")


def cost_left(store: Store, night: Night) -> float | None:
    """What the ledger leaves of the night's cap for another run. None if the night is free."""
    if night.request.max_cost is None:
        return None
    left = night.request.max_cost - store.ledger.of_night(night.id).priced_cost_usd
    return left if left >= LEAST_TO_START_ON else 0


def build_report(store: Store, history: Sequence[Scored], night_id: str) -> Report:
    position = [each.night.id for each in history].index(night_id)
    tonight = history[position]
    night, comparisons = tonight.night, compare(tonight, history[:position])
    status, summary = _conclusion(night, tonight.scores, comparisons, is_capped=cost_left(store, night) == 0)
    return Report(
        night=night.name,
        set_name=night.set_name,
        is_regression=night.is_regression,
        request=night.request,
        status=status,
        summary=summary,
        notes=night.notes,
        cost_usd=store.ledger.of_night(night.id).priced_cost_usd,
        scores=tonight.scores,
        comparisons=comparisons,
        figures=all_figures(history[: position + 1]),
        calibrators=night.calibrators,
    )


def _conclusion(
    night: Night, scores: Sequence[Score], comparisons: Sequence[Comparison], *, is_capped: bool
) -> tuple[Literal["complete", "partial", "failed"], str]:
    again = f"Run the night again (`--night {night.name}`) to do only what is missing."
    unfinished = [score for score in scores if score.status != "complete"]
    if is_capped:
        again = f"The night's cost cap is spent. Run it again (`--night {night.name}`) with a higher --max-cost."
    failed = [score for score in unfinished if score.status == "failed"]
    if failed and len(unfinished) == len(scores):
        return "failed", f"Nothing could be finished. The first failure: {failed[0].detail.rstrip('.')}. {again}"
    if worse := [text for comparison in comparisons if comparison.is_drop for text in comparison.worse]:
        more = f" and {len(worse) - CASES_NAMED} more" * (len(worse) > CASES_NAMED)
        named = "; ".join(f'"{text}"' for text in worse[:CASES_NAMED])
        return "failed", f"A real drop against earlier nights. These passed before and fail now: {named}{more}."
    counts = " ".join(_count(noun, kind, scores) for kind, noun in (("answer", "Questions"), ("claim", "Claims")))
    if unfinished:
        return "partial", f"{counts.strip()} Unfinished: {len(unfinished)} of {len(scores)}. {again}"
    return "complete", counts.strip()


def _count(noun: str, kind: str, scores: Sequence[Score]) -> str:
    finished = [score for score in scores if score.case.kind == kind and score.status == "complete"]
    checked = [score.passed for score in finished if score.passed is not None]
    unrated = sum(score.passed is None and score.outcome is None for score in finished)
    parts = [
        f"{len(finished)} finished",
        *[f"{sum(checked)} of {len(checked)} checks passed"] * bool(checked),
        *[f"{unrated} to rate"] * bool(unrated),
    ]
    return f"{noun}: {', '.join(parts)}." if finished else ""
