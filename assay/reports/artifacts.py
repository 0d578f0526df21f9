"""A result as Markdown for Prefect's UI. Every text in it is escaped, and it has no link or image."""

from collections import Counter
from collections.abc import Iterator

from assay.reports import wording
from assay.reports.answer import as_text
from assay.reports.escaping import markdown_text
from assay.schemas.findings import Finding
from assay.schemas.results import Result

MAX_ROWS = 200


def answer_markdown(result: Result) -> str:
    return "\n\n".join([*_opening(result), *answer_lines(result), *_sources(result), *_closing(result)])


def verdicts_markdown(result: Result) -> str:
    counts = Counter(map(wording.verdict_label, result.findings))
    tally = ", ".join(f"{count} {label}" for label, count in counts.most_common())
    if len(result.findings) > MAX_ROWS:
        tally += f". These are the first {MAX_ROWS}; `assay replay {result.trace_id}` shows them all"
    disputed = {finding_id for dispute in result.disputes for finding_id in dispute.finding_ids}
    rows = (_row(finding, disputed=finding.id in disputed) for finding in result.findings[:MAX_ROWS])
    table = ["| Verdict | Finding | Why | Support |", "|---|---|---|---|", *rows]
    return "\n\n".join([*_opening(result), f"{tally}.", "\n".join(table), *_closing(result)])


def _opening(result: Result) -> Iterator[str]:
    yield f"## {markdown_text(result.question)}"
    yield from partial_notice(result)


def partial_notice(result: Result) -> Iterator[str]:
    if result.status == "partial":
        yield f"**Partial run.** Some searches or tests are missing. Finish it with `assay resume {result.trace_id}`."


def answer_lines(result: Result) -> Iterator[str]:
    for statement in result.statements:
        line = markdown_text(as_text([statement], result.findings))
        if statement.role == "headline":
            line = f"### {line}"
        elif statement.role == "finding":
            findings = (finding for finding in result.findings if finding.id in statement.finding_ids)
            grounds = "; ".join(f"{wording.verdict_label(finding)}, {wording.support(finding)}" for finding in findings)
            line += f" *({markdown_text(grounds)})*"
        yield line
    shown = {finding_id for statement in result.statements for finding_id in statement.finding_ids}
    for finding in (finding for finding in result.findings if finding.is_withheld and finding.id not in shown):
        yield f"**In quarantine** {markdown_text(f'{finding.content} {finding.verification.verdict_basis}')}"
    if result.findings:
        yield f"**Confidence** {markdown_text(wording.confidence(result.confidence, result.calibrator))}"


def _sources(result: Result) -> Iterator[str]:
    if result.citations:
        yield "### Sources"
    for citation in result.citations:
        yield markdown_text(f"[{citation.number}] {wording.reference(citation)}")
        yield f"> {markdown_text(citation.raw_excerpt)}"


def _closing(result: Result) -> Iterator[str]:
    if result.gaps:
        yield "### Gaps"
        yield gap_list(result)
    yield markdown_text(
        f"{result.searched} Run {result.trace_id}, {result.status}. {wording.cost(result.cost_metadata)}"
    )


def gap_list(result: Result) -> str:
    return "\n".join(f"- {markdown_text(gap.detail)} (`{gap.category}`)" for gap in result.gaps)


def _row(finding: Finding, *, disputed: bool) -> str:
    why = finding.verification.verdict_basis
    if finding.assay.verdict_imported:
        why = f"Imported, not tested here: {why}"
    elif against := finding.evidence("contradicts") or finding.evidence("narrows"):
        why += f" “{against[0].quote}” ({wording.place(against[0].work, against[0].section, against[0].page)})"
    verdict = wording.outcome_in_dispute(finding) if disputed else wording.verdict_label(finding)
    cells = (verdict, finding.content, why, wording.support(finding))
    return f"| {' | '.join(map(markdown_text, cells))} |"
