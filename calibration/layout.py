"""A report as headings, paragraphs, tables and diagrams, which the terminal and Markdown both show."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from assay.schemas.calibration import Band, Comparison, Estimate, Figures, Report, Score

BAR_WIDTH = 30
NIGHTS_SHOWN = 14
CASES_SHOWN = 60

Escape = Callable[[str], str]


@dataclass(frozen=True)
class Heading:
    text: str
    level: int


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Diagram:
    """Holds only numbers and Assay's own words, so it needs no escaping."""

    lines: Sequence[str]


Block = Heading | Table | Diagram | str


def blocks(report: Report) -> Iterator[Block]:
    request = report.request
    title = "Regression check on the example notes" if report.is_regression else f"Calibration on {report.set_name}"
    yield Heading(f"{title}: {report.night}", 1)
    yield f"{report.status.capitalize()}. {report.summary}"
    yield from report.notes
    cost = f" Cost: ${report.cost_usd:.2f} of ${request.max_cost:.2f}." if request.max_cost else ""
    yield f"Engine: {request.engine}. Depth: {request.depth}. Sources: {', '.join(request.sources)}.{cost}"
    yield from _cases(report.scores)
    yield Heading("Against earlier nights", 2)
    yield from map(_comparison, report.comparisons)
    if not report.comparisons:
        yield "No earlier night checked these cases with the same engine and sources."
    for figures in report.figures:
        yield from _figures(figures)
    if report.calibrators:
        yield Heading("Calibrators, as refitted at the end of the night", 2)
        yield from report.calibrators


def as_markdown(report: Report, escape: Escape) -> str:
    return "\n\n".join(_markdown(block, escape) for block in blocks(report)) + "\n"


def _markdown(block: Block, escape: Escape) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {escape(text)}"
        case Table(header, rows):
            lines = [header, ["---"] * len(header), *([escape(cell) for cell in row] for row in rows)]
            return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
        case Diagram(drawn):
            return "\n".join(["```text", *drawn, "```"])
    return escape(block)


def _cases(scores: Sequence[Score]) -> Iterator[Block]:
    shown = scores if len(scores) <= CASES_SHOWN else sorted(scores, key=lambda s: bool(s.passed))[:CASES_SHOWN]
    for kind, noun in (("answer", "Question"), ("claim", "Claim")):
        if rows := [_case(score) for score in shown if score.case.kind == kind]:
            yield Table((noun, "Category", "Result", "Confidence", "Run"), rows)
    if len(shown) < len(scores):
        yield f"{len(shown)} of {len(scores)} are shown, passes last. `assay calibrate report --json` has them all."


def _case(score: Score) -> list[str]:
    if score.status != "complete":
        result = score.detail if score.status == "not_run" else f"{score.status.upper()}: {score.detail}"
    else:
        result = {True: "pass: ", False: "MISS: ", None: ""}[score.passed] + score.detail
    if score.passed is None and score.outcome is not None:
        result += f"; rated {score.outcome:g}"
    # Whoever reads this may be about to rate the answer.
    awaits_rating = score.case.kind == "answer" and score.outcome is None
    confidence = "" if score.confidence is None else "hidden" if awaits_rating else f"{score.confidence:.2f}"
    return [score.case.text, score.case.category, result, confidence, score.trace_id[:8] * (score.status != "not_run")]


def _comparison(found: Comparison) -> str:
    conclusion = "A real drop" if found.is_drop else "No real drop"
    test = "" if found.p_value is None else f" (paired test, p = {found.p_value:.2g})"
    worse = f" Failing now, passed before: {'; '.join(found.worse)}" * bool(found.worse)
    earlier = "the night before" if found.nights == 1 else f"an average of the last {found.nights} nights"
    return (
        f"{found.kind.capitalize()}s: {found.passed} of {found.cases} passed, against {found.passed_before:g} on "
        f"{earlier}. {conclusion}{test}.{worse}"
    )


def _figures(figures: Figures) -> Iterator[Block]:
    scope = " in the regression check (never fitted on)" * figures.is_regression
    yield Heading(f"{figures.kind.capitalize()}s{scope}", 2)
    yield f"Engine: {figures.engine}. Model: {figures.model_id}. Calibrator: {', '.join(figures.calibrators)}."
    if figures.brier and figures.calibration_error:
        origins = "; ".join(f"{count} from {origin}" for origin, count in figures.origins.items())
        noun = "questions" if figures.kind == "answer" else "claims"
        yield f"Labels: {origins}. Different {noun}: {figures.distinct}."
        measures = {"Brier score": figures.brier, "Calibration error, 10 bins": figures.calibration_error}
        yield Table(("Measure (0 is best)", "Value (95% interval)"), [(n, _number(m)) for n, m in measures.items()])
        yield Heading("Reliability", 3)
        yield Diagram(
            [f"confidence  0{'share right':^{BAR_WIDTH - 2}}1  (| is the confidence)", *map(_bar, figures.reliability)]
        )
        yield Heading("What each band of confidence has meant", 3)
        rubric = [(_range(b), str(b.labels), _number(b.right, ".0%"), _meaning(b)) for b in figures.rubric]
        yield Table(("Confidence", "Labels", "Right", "Reading"), rubric)
        yield Heading("Bias by category", 3)
        biases = [(each.category, str(each.labels), _number(each.bias, "+.2f")) for each in figures.by_category]
        yield Table(("Category", "Labels", "Confidence less outcome"), biases)
    else:
        yield "No confidence has a label yet. Rate the answers with `assay calibrate rate`."
    yield Heading("Trend", 3)
    trend = [
        (p.night, p.set_name, f"{p.passed} of {p.checked}", str(p.labels), "" if p.brier is None else f"{p.brier:.3f}")
        for p in figures.trend[-NIGHTS_SHOWN:]
    ]
    yield Table(("Night", "Set", "Checks passed", "Labels", "Brier score"), trend)


def _bar(band: Band) -> str:
    bar = list(("█" * round(band.right.value * BAR_WIDTH)).ljust(BAR_WIDTH, "·"))
    bar[min(int(band.confidence * BAR_WIDTH), BAR_WIDTH - 1)] = "|"
    return f"{_range(band)}  {''.join(bar)}  said {band.confidence:.0%}, right {band.right.value:.0%} of {band.labels}"


def _meaning(band: Band) -> str:
    low, high = band.right.low, band.right.high
    if low is None or high is None:
        return "too few labels, or too alike, to tell"
    if band.confidence > high:
        return "overconfident"
    return "underconfident" if band.confidence < low else "agrees with the outcomes"


def _range(band: Band) -> str:
    return f"{band.low:.1f} to {band.high:.1f}"


def _number(estimate: Estimate, form: str = ".3f") -> str:
    if estimate.low is None or estimate.high is None:
        return f"{estimate.value:{form}} (no interval)"
    return f"{estimate.value:{form}} ({estimate.low:{form}} to {estimate.high:{form}})"
