"""Orders gated findings and disputes into an answer, and numbers its citations."""

from collections.abc import Callable, Sequence
from typing import Literal

from assay.gate.verdict import refuting
from assay.schemas.findings import Finding
from assay.schemas.results import Citation, Dispute, Statement
from assay.schemas.sources import Quote

DEPENDS = "It depends on the setting."
_LEAD_INS = {"one_side": "One side: ", "other_side": "Other side: ", "qualifier": "But: "}
QUALIFIERS_SHOWN = 2

Writer = Callable[[Sequence[Finding]], Sequence[Statement]]


class Answer:
    def __init__(
        self,
        findings: Sequence[Finding],
        disputes: Sequence[Dispute],
        *,
        is_question: bool,
        searched_anything: bool,
        over_budget: bool = False,
        write: Writer = lambda _: [],
    ) -> None:
        """`write` is given the tested findings that may be asserted, and returns checked prose on any of them."""
        self.statements: list[Statement] = []
        self.citations: list[Citation] = []
        self._findings = findings
        for dispute in disputes:
            self._add_dispute(dispute)
        in_a_dispute = {finding_id for statement in self.statements for finding_id in statement.finding_ids}
        asserted = [f for f in findings if not f.is_withheld and f.id not in in_a_dispute]
        self.findings_shown = [finding for finding in findings if finding.id in in_a_dispute] + asserted
        if is_question and not disputes:
            self._add_headline(asserted, searched_anything=searched_anything, over_budget=over_budget)
        prose = write([finding for finding in asserted if finding.attempted])
        for sentence in prose:
            self._add_statement(sentence, [finding for finding in asserted if finding.id in sentence.finding_ids])
        for finding in (f for f in asserted if not any(f.id in sentence.finding_ids for sentence in prose)):
            # One that has been quoted as another's qualifier is said again only to show a new qualifier of its own.
            quoted = any(finding.id in s.finding_ids for s in self.statements if s.role == "qualifier")
            if not quoted or not all(map(self._citation_of, finding.assay.qualifiers)):
                self._add_statement(
                    Statement(role="finding", text=finding.content, finding_ids=[finding.id]), [finding]
                )
        for finding in findings:
            if finding.is_withheld and finding.id not in in_a_dispute:
                for quote in (*finding.assay.quotes, *refutation(finding)):
                    self._cite(quote, finding)

    @property
    def text(self) -> str:
        return as_text(self.statements, self._findings)

    def _add_headline(self, asserted: Sequence[Finding], *, searched_anything: bool, over_budget: bool) -> None:
        if narrowed := [finding.id for finding in asserted if finding.assay.qualifiers and finding.evidence("narrows")]:
            self.statements.append(Statement(role="headline", text=DEPENDS, finding_ids=narrowed))
        elif not asserted:
            if self._findings:
                text = "Every finding was contradicted, so there is no answer to give."
            elif over_budget:
                text = "The budget ran out before the sources were read, so the question is still open."
            elif searched_anything:
                text = "The sources searched do not answer this question."
            else:
                text = "No source could be reached, so the question is still open."
            self.statements.append(Statement(role="headline", text=text))

    def _add_dispute(self, dispute: Dispute) -> None:
        headline = Statement(role="headline", text=f"DISPUTED: {dispute.summary}", finding_ids=dispute.finding_ids)
        self.statements.append(headline)
        disputed = next(finding for finding in self._findings if finding.id in dispute.finding_ids)
        for quote in dispute.one_side:
            self._add_quote("one_side", quote, disputed)
        for quote in dispute.other_side:
            self._add_quote("other_side", quote, disputed)

    def _add_statement(self, statement: Statement, findings: Sequence[Finding]) -> None:
        numbers = [self._cite(quote, f) for f in findings for quote in f.assay.quotes or f.evidence("supports")[:1]]
        self.statements.append(statement.model_copy(update={"citations": list(dict.fromkeys(numbers))}))
        for finding in findings:
            for qualifier in finding.assay.qualifiers[:QUALIFIERS_SHOWN]:
                self._add_quote("qualifier", qualifier, finding)

    def _add_quote(self, role: Literal["one_side", "other_side", "qualifier"], quote: Quote, reason: Finding) -> None:
        """Tied to the finding that was made from this quote, or else to the one that it is evidence on."""
        made_from_it = (f for f in self._findings if any(quote.overlaps(own) for own in f.assay.quotes))
        finding = next(made_from_it, reason)
        number = self._cite(quote, finding)
        self.statements.append(
            Statement(role=role, text=quote.attributed, citations=[number], finding_ids=[finding.id])
        )

    def _citation_of(self, quote: Quote) -> Citation | None:
        return next((citation for citation in self.citations if citation.shows(quote)), None)

    def _cite(self, quote: Quote, finding: Finding) -> int:
        citation = self._citation_of(quote)
        if citation is None:
            strengths = (item.strength for item in finding.evidence() if item.overlaps(quote))
            is_own = quote in finding.assay.quotes
            confidence = finding.provenance.confidence if is_own else max(strengths, default=0.5)
            citation = Citation.of(quote, len(self.citations) + 1, round(confidence, 2))
            self.citations.append(citation)
        return citation.number


def as_text(statements: Sequence[Statement], findings: Sequence[Finding]) -> str:
    untested = {finding.id for finding in findings if not finding.attempted}
    return "\n".join(
        _LEAD_INS.get(statement.role, "")
        + statement.text
        + "".join(f" [{number}]" for number in statement.citations)
        + (" (untested)" if untested.intersection(statement.finding_ids) else "")
        for statement in statements
    )


def refutation(finding: Finding) -> Sequence[Quote]:
    """The quote that did most to put a finding in quarantine."""
    return (refuting(finding.evidence()) or finding.assay.qualifiers)[:1]
