"""Answers, verdicts and passages for the terminal. All text goes through `_text`, so none of it is markup."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from assay.cli.output import inert
from assay.gate.attribution import needs_attention
from assay.reports import wording
from assay.reports.answer import refutation
from assay.schemas.drafts import DraftSentence
from assay.schemas.findings import Finding, Stance
from assay.schemas.results import Result, Statement
from assay.schemas.sources import Passage, Quote

Row = tuple[RenderableType, RenderableType]

EVIDENCE_SHOWN = 2
_COLOURS = {"survived": "green", "weakened": "yellow", "falsified": "red", "disputed": "yellow"}
_SIDE_LABELS = {"one_side": "One side", "other_side": "Other side", "qualifier": "But"}
_STANCE_LABELS = {"contradicts": "Against", "narrows": "Narrowed", "supports": "For"}


def answer_view(result: Result) -> RenderableType:
    parts: list[RenderableType] = ["", _text(result.question, "bold"), ""]
    previous = None
    for statement in result.statements:
        if statement.role == "headline":
            parts += [_text(statement.text, "bold yellow" if statement.finding_ids else "bold"), ""]
            previous = None
        else:
            label = _label(statement, result)
            label, previous = "" if label == previous else label, label
            parts += [_rows((_text(label, "bold"), Group(*_statement(statement, result)))), ""]
    shown = {finding_id for statement in result.statements for finding_id in statement.finding_ids}
    for finding in (finding for finding in result.findings if finding.id not in shown):
        parts += [_rows((_text("Falsified", "bold red"), Group(*_quarantined(finding, result)))), ""]
    if result.citations:
        references = ((_text(f"[{c.number}]", "cyan"), _text(wording.reference(c))) for c in result.citations)
        parts += [_rows(*references, width=4), ""]
    confidence = [(_text("Confidence", "bold"), _text(wording.confidence(result.confidence, result.calibrator)))]
    return Group(*parts, _rows(*_gaps(result), *confidence * bool(result.findings)), "", _footer(result))


def finding_view(finding: Finding) -> RenderableType:
    label = wording.verdict_label(finding)
    rows: list[Row] = [
        (_text(label.upper(), f"bold {_COLOURS.get(label, '')}"), _text(finding.content, "bold")),
        ("", _text(f"{finding.verification.verdict_basis} {wording.support(finding).capitalize()}.", "dim")),
    ]
    if finding.assay.sentence:
        return _sentence_view(finding, finding.assay.sentence)
    if finding.assay.verdict_imported:
        return _rows(rows[0], ("", _text(f"Imported, not tested here: {finding.verification.verdict_basis}", "dim")))
    if finding.attempted:
        rows.append(
            (
                "",
                _text(
                    f"Confidence {wording.confidence(finding.provenance.confidence, finding.assay.calibrator)}", "dim"
                ),
            )
        )
    return _rows(*rows, *_evidence(finding, ("contradicts", "narrows", "supports")))


def _sentence_view(finding: Finding, sentence: DraftSentence) -> RenderableType:
    """Attribution and truth are told apart: a sentence can cite rightly what is wrong, and wrongly what is right."""
    mark = _text("CHECK THIS", "bold red") if needs_attention(finding) else _text("")
    rows: list[Row] = [(mark, _text(sentence.text, "bold") + _text(f"  {sentence.place}", "dim"))]
    attribution, label = finding.assay.attribution, wording.verdict_label(finding)
    if attribution and attribution.status != "uncited":
        colour = "red" if attribution.status != "supported" else "green" if attribution.sure else "yellow"
        rows.append(
            (" Attribution", _text(wording.attribution_label(finding), colour) + _text(f": {attribution.detail}"))
        )
        if quote := attribution.quote:
            context = (_text(line, "dim") for line in wording.surroundings(quote, in_dispute=False))
            rows.append(("", Group(_quoted(quote), *context)))
    basis = f"{finding.verification.verdict_basis} {wording.support(finding).capitalize()}."
    verdict = _text(label, _COLOURS.get(label, "")) + _text(f": {basis}", "dim")
    rows.append((" Truth", _text(note, "yellow") if (note := wording.later_dispute(finding)) else verdict))
    return _rows(*rows, *_evidence(finding, ("contradicts", "narrows")))


def _evidence(finding: Finding, stances: Sequence[Stance]) -> list[Row]:
    shown = (item for stance in stances for item in finding.evidence(stance)[:EVIDENCE_SHOWN])
    return [(_text(f" {_STANCE_LABELS[item.stance]}"), _quoted(item)) for item in shown]


def _quoted(quote: Quote) -> Text:
    return _text(quote.attributed) + _text(f" ({wording.place(quote.work, quote.section, quote.page)})", "dim")


def record_view(finding: Finding) -> RenderableType:
    """How the finding was tested, and what has become of it."""
    rows: list[Row] = [
        ("Id", _text(finding.id)),
        ("Status", _text(f"{finding.assay.status}, {finding.provenance.trust}")),
    ]
    if finding.assay.supersedes:
        rows.append(("Supersedes", _text(finding.assay.supersedes)))
    if release := finding.assay.release:
        rows.append(("Released", _text(f"{release.released_at:%Y-%m-%d}: {release.reason}")))
    for claim in finding.verification.claims:
        rows += [("Claim", _text(f"{claim.text} ({claim.verdict})")), ("  Refuted if", _text(claim.criterion, "dim"))]
        for query in claim.queries:
            outcome = wording.search_outcome(query)
            rows.append(("  Searched", _text(f"{query.source}: {query.text}") + _text(f" ({outcome})", "dim")))
    return _rows(*rows)


def closing_view(result: Result) -> RenderableType:
    counts = Counter(map(wording.verdict_label, result.findings))
    tally = (_text("In all", "bold"), _text(", ".join(f"{count} {label}" for label, count in counts.most_common())))
    if cited := Counter(wording.attribution_label(each) for each in result.findings if each.assay.sentence):
        flagged = sum(map(needs_attention, result.findings))
        citations = ", ".join(f"{count} {label}" for label, count in cited.most_common())
        rows = ((_text("Attribution", "bold"), _text(citations)), (_text("Truth", "bold"), tally[1]))
        to_check = (_text("To check", "bold"), _text(f"{flagged} of {len(result.findings)} sentences"))
        return Group(_rows(*rows, to_check, *_gaps(result)), _footer(result))
    disputes = [(_text("Disputed", "bold yellow"), _text(dispute.summary)) for dispute in result.disputes]
    return Group(_rows(*[tally] * (len(result.findings) > 1), *disputes, *_gaps(result)), _footer(result))


def passages_view(query: str | None, passages: Sequence[Passage]) -> RenderableType:
    parts: list[RenderableType] = [_text(query, "bold underline"), ""] if query else []
    for rank, passage in enumerate(passages, 1):
        place = _text(f"  {wording.place(passage.work, passage.section, passage.page)}", "dim")
        body = Group(_text(passage.work.title, "bold") + place, _text(f"{passage.header}\n{passage.text}".strip()))
        parts += [_rows((_text(f"{rank}.", "cyan"), body), width=3), ""]
    return Group(*parts)


def _label(statement: Statement, result: Result) -> str:
    leads = statement is next(each for each in result.statements if each.role != "headline")
    return _SIDE_LABELS.get(statement.role, "Found" if leads else "Also found")


def _statement(statement: Statement, result: Result) -> Iterator[RenderableType]:
    yield _text("".join(f"[{number}] " for number in statement.citations), "cyan") + _text(statement.text)
    for finding in (finding for finding in result.findings if finding.id in statement.finding_ids):
        yield from _grounds(statement, finding, result)


def _grounds(statement: Statement, finding: Finding, result: Result) -> Iterator[RenderableType]:
    cited = [result.citations[number - 1] for number in statement.citations]
    if statement.role == "finding":
        unseen = (quote for quote in finding.assay.quotes if quote.quote not in statement.text)
        yield from (_numbers([quote], result) + _text(quote.attributed, "dim") for quote in unseen)
    quotes = (quote for each in (finding, *result.findings) for quote in (*each.assay.quotes, *each.evidence()))
    quote = next((quote for quote in quotes if any(citation.shows(quote) for citation in cited)), None)
    if quote:
        in_dispute = statement.role in ("one_side", "other_side")
        yield from (_text(line, "dim") for line in wording.surroundings(quote, in_dispute=in_dispute))
    is_own = quote is not None and any(quote.overlaps(own) for own in finding.assay.quotes)
    if statement.role == "finding" or (statement.role == "qualifier" and is_own):
        label = wording.verdict_label(finding)
        yield _text(label, _COLOURS.get(label, "")) + _text(f", {wording.support(finding)}", "dim")
    elif is_own:
        yield _text("disputed", _COLOURS["disputed"]) + _text(f" ({wording.outcome_in_dispute(finding)})", "dim")


def _quarantined(finding: Finding, result: Result) -> Iterator[RenderableType]:
    yield _numbers(finding.assay.quotes, result) + _text(finding.content)
    for quote in refutation(finding):
        yield _text("by ", "red") + _numbers([quote], result) + _text(quote.attributed)


def _numbers(quotes: Sequence[Quote], result: Result) -> Text:
    return _text("".join(f"[{c.number}] " for c in result.citations if any(map(c.shows, quotes))), "cyan")


def _gaps(result: Result) -> list[Row]:
    return [(_text("Gap", "bold"), _text(gap.detail) + _text(f" ({gap.category})", "dim")) for gap in result.gaps]


def _footer(result: Result) -> Text:
    quotes = " Quotes match the stored text." if result.citations else ""
    run = f"Run {result.trace_id}, {result.status}. {wording.cost(result.cost_metadata)}"
    return _text(f"{result.searched}{quotes}\n{run.strip()}", "dim")


def _rows(*rows: Row, width: int = 12) -> Table:
    table = Table.grid(padding=(0, 1))
    table.add_column(width=width, no_wrap=True)
    table.add_column(overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


def _text(text: str, style: str = "") -> Text:
    return Text.assemble((inert(text), style))
