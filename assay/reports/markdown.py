"""A report as Markdown. Every text in it is escaped, and its only links are to its sources."""

from collections.abc import Iterable, Iterator
from datetime import UTC

from assay.reports import references, wording
from assay.reports.artifacts import answer_lines, gap_list, partial_notice
from assay.reports.entries import Entry, stance_label
from assay.reports.escaping import markdown_text as text
from assay.reports.report import Report
from assay.reports.timeline import duration
from assay.schemas.sources import Quote, Work


def markdown(report: Report) -> str:
    result = report.result
    lead = {"question": _answer, "claims": _claims, "draft": _draft}[report.kind]
    questions = (text(f"{each.question} ({each.priority} priority) {each.context}") for each in result.open_questions)
    leads = (
        text(f"{event.reason} ({event.query})") for event in result.discovery_events if event.type != "contradiction"
    )
    stages = (
        f"{stage.start.astimezone(UTC):%H:%M:%S} UTC: {stage.name} ({duration(stage.seconds)}) {stage.summary}".strip()
        for stage in report.stages
    )
    blocks = [
        f"# {text(report.title)}",
        text(f"{report.started:%Y-%m-%d}. {result.searched}"),
        *partial_notice(result),
        *lead(report),
        *_section("Findings", *(block for entry in report.entries for block in _finding(report, entry))),
        *_section("Gaps", gap_list(result)),
        *_section("Open questions", _list(questions)),
        *_section("Leads", _list(leads)),
        *_section("References", _list(_reference(report, work) for work in report.works)),
        *_section("Cost and timeline", text(report.cost), _list(stages)),
        *_section("How to read it", _list(f"**{name}**: {meaning}" for name, meaning in report.legend.items())),
        f"Made by Assay from run {text(result.trace_id)}, {result.status}.",
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _answer(report: Report) -> Iterator[str]:
    return _section("Answer", *answer_lines(report.result))


def _claims(report: Report) -> Iterator[str]:
    rows = (f"| {e.number} | {text(e.text)} | {e.label} | {text(wording.support(e.finding))} |" for e in report.entries)
    table = "\n".join(["| | Claim | Verdict | Support |", "|---|---|---|---|", *rows])
    return _section("Summary", _tally(report.verdict_tally), table)


def _draft(report: Report) -> Iterator[str]:
    flagged = (f"{_place(entry)}: {text(entry.text)} {_mark(entry)}" for entry in report.needing_attention)
    yield from _section("Summary", report.draft_summary, _list(flagged))
    if report.entries:
        yield f"**Attribution** {_tally(report.attribution_tally)} **Truth** {_tally(report.verdict_tally)}"
    yield from _section("Warnings", _list(map(text, report.draft.warnings if report.draft else [])))
    yield "## The draft"
    for block, sentences in report.marked_draft:
        line = " ".join(text(sentence.text) + (f" {_mark(entry)}" if entry else "") for sentence, entry in sentences)
        yield f"{'#' * min(block.level + 2, 6)} {line}" if block.level else line


def _mark(entry: Entry) -> str:
    emphasis = "**" if entry.needs_attention else "*"
    labels = f"attribution: {text(wording.attribution_label(entry.finding))}; truth: {entry.short_label}"
    return f"({emphasis}finding {entry.number}, {labels}{emphasis})"


def _place(entry: Entry) -> str:
    return text(str(entry.finding.assay.sentence.place)) if entry.finding.assay.sentence else ""


def _finding(report: Report, entry: Entry) -> Iterator[str]:
    finding = entry.finding
    yield f"### {entry.number}. {text(entry.text)}"
    if report.draft:
        yield f"**Attribution: {text(wording.attribution_label(finding))}** ({_place(entry)})"
    if attribution := finding.assay.attribution:
        yield text(attribution.detail)
        yield from _quote(report, "The source", attribution.quote) if attribution.quote and entry.is_local else ()
    grounds = (f"{wording.support(finding)}.", entry.basis, *entry.notes)
    yield f"**{'Truth' if report.draft else 'Verdict'}: {entry.label}**, {text(' '.join(grounds))}"
    if not entry.is_local:
        return
    if finding.attempted:
        yield f"Confidence {text(wording.confidence(finding.provenance.confidence, finding.assay.calibrator))}."
    for quote in entry.own_quotes:
        yield from _quote(report, "Its source", quote)
    for item in (*entry.against, *entry.in_favour):
        yield from _quote(report, stance_label(item), item)
    for claim in finding.verification.claims:
        yield f"**Tested** {text(f'{claim.text} Refuted if: {claim.criterion}')}"
        yield _list(text(f"{query.source}: “{query.text}”, {wording.search_outcome(query)}") for query in claim.queries)


def _quote(report: Report, label: str, quote: Quote) -> Iterator[str]:
    place = text(wording.place(quote.work, quote.section, quote.page))
    address = references.page_link(quote.work, quote.page)
    yield f"**{label}** {text(quote.work.byline)}, " + (f"[{place}](<{address}>)" if address else place)
    beside = (*wording.surroundings(quote, in_dispute=True), report.excerpt(quote).problem)
    yield "\n>\n".join(f"> {text(line)}" for line in (f"“{quote.quote}”", *beside) if line)


def _reference(report: Report, work: Work) -> str:
    numbers = "".join(f"[{citation.number}] " for citation in report.citations_of(work))
    address = references.link(work)
    cautions = (f"**{caution}**" for caution in references.cautions(work))
    return " ".join(filter(None, (text(numbers + references.reference(work)), address and f"<{address}>", *cautions)))


def _tally(counts: Iterable[tuple[str, int]]) -> str:
    return ", ".join(f"{count:,} {label}" for label, count in counts) + "."


def _section(heading: str, *blocks: str) -> Iterator[str]:
    if any(blocks):
        yield f"## {heading}"
        yield from blocks


def _list(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)
