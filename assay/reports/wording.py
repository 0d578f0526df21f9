"""Phrases that every view of a result shares."""

import re

from assay.gate.attribution import is_accurate_report
from assay.schemas.findings import UNCALIBRATED, Finding, Query
from assay.schemas.results import Citation, CostMetadata
from assay.schemas.sources import Quote, Work
from assay.text import rhetoric

_NUMBERED = re.compile(r"(?:\d+|[A-Z](?=\.\d))(?:\.\d+)* ")


def verdict_label(finding: Finding) -> str:
    return finding.verdict if finding.attempted else "untested"


def attribution_label(finding: Finding) -> str:
    attribution = finding.assay.attribution
    if attribution is None:
        return "not checked yet"
    return attribution.status.replace("_", " ") if attribution.sure else "seems supported"


def later_dispute(finding: Finding) -> str | None:
    """For a sentence that is right about what a work found, where the gate has something against that result."""
    if is_accurate_report(finding) and finding.attempted and finding.verdict in ("falsified", "weakened"):
        return f"The sentence is accurate, but the result is disputed. {finding.verification.verdict_basis}"
    return None


def outcome_in_dispute(finding: Finding) -> str:
    """The verdict stands, but in a dispute it says only that the other side disagrees."""
    return "falsified by the other side" if finding.verdict == "falsified" else verdict_label(finding)


def support(finding: Finding) -> str:
    figures = ", ".join(finding.assay.unmatched_figures)
    return finding.assay.support + (f"; no evidence contains {figures}" if figures else "")


def place(work: Work, section: str | None, page: int | None) -> str:
    section = f"§{section}" if section and _NUMBERED.match(section) else section
    part = "search summary only" if work.source == "web" else "abstract only"
    name = work.locator if work.source == "web" else work.doi if work.source == "scholar" else None
    flags = [part] * work.abstract_only + ["retracted"] * (work.retraction == "retracted")
    return ", ".join(
        filter(None, (name or work.source_id + (work.version or ""), section, f"p. {page}" if page else None, *flags))
    )


def confidence(value: float, calibrator: str) -> str:
    return f"{value:.2f} ({'not calibrated' if calibrator == UNCALIBRATED else calibrator})"


def cost(spent: CostMetadata) -> str:
    """Nothing, for a run that paid for nothing."""
    if spent.estimated_cost_usd == 0:
        return ""
    price = "no price is known" if spent.estimated_cost_usd is None else f"about ${spent.estimated_cost_usd:.3f}"
    return f"{spent.tokens_used:,} tokens of {spent.model_id}, {price}."


def reference(citation: Citation) -> str:
    year = f", {citation.year}" if citation.year else ""
    return f"{citation.title}{year}, {place(citation, citation.section, citation.page)}"


def surroundings(quote: Quote, *, in_dispute: bool) -> list[str]:
    """What a reader needs beside a quote: its table's header, what "this" means, or how its authors explain it."""
    lines = []
    if quote.setup and " | " in quote.quote:
        lines.append(f"In the table: {quote.setup}")
    elif quote.setup and (rhetoric.leans_back(quote.quote) or rhetoric.needs_setting(quote.quote)):
        lines.append(f"Sentence before: “{quote.setup}”")
    if quote.next_sentence and rhetoric.qualifies(quote.next_sentence, explanations_too=in_dispute):
        lines.append(f"Next sentence: “{quote.next_sentence}”")
    return lines


def search_outcome(query: Query) -> str:
    if query.outcome == "ran":
        return " ".join(
            [f"found {', '.join(query.hits) or 'nothing'}", *(f"(not read: {page})" for page in query.unread)]
        )
    return ": ".join(filter(None, (query.outcome.replace("_", " "), query.error)))
