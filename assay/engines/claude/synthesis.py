"""Findings from passages, and prose from findings."""

from collections.abc import Sequence
from typing import Literal

from assay.engines.base import Draft, Sentence, Synthesis
from assay.engines.claude.prompting import Asker, Shelf, as_data
from assay.errors import BudgetExhaustedError
from assay.schemas.base import Record
from assay.schemas.findings import Finding
from assay.schemas.requests import Request
from assay.schemas.results import DiscoveryEvent, Gap, OpenQuestion
from assay.schemas.sources import Passage

# Thinking is billed as output, so each reply has room for it as well as for its items.
THINKING_TOKENS = 4000
TOKENS_A_FINDING = 500
TOKENS_A_SENTENCE = 150
FEWEST_PASSAGES = 3
_FIT = {"fully": 1.0, "partly": 0.6, "not_at_all": 0.0}


class Cited(Record):
    passage: str
    quote: str


class ProposedFinding(Record):
    part: int
    quotes: list[Cited]
    statement: str


class ProposedGap(Record):
    part: int
    category: Literal["source_not_found", "scope_exceeded"]
    detail: str


class ProposedDiscovery(Record):
    type: Literal["related_research", "new_source", "contradiction"]
    query: str
    reason: str
    passage: str


class ProposedQuestion(Record):
    question: str
    context: str
    priority: Literal["high", "medium", "low"]
    passage: str


class Proposal(Record):
    findings: list[ProposedFinding]
    answered: Literal["fully", "partly", "not_at_all"]
    gaps: list[ProposedGap]
    discovery_events: list[ProposedDiscovery]
    open_questions: list[ProposedQuestion]


class ProposedSentence(Record):
    findings: list[str]
    text: str


class Prose(Record):
    sentences: list[ProposedSentence]


def synthesize(asker: Asker, request: Request, parts: Sequence[str], passages: Sequence[Passage]) -> Synthesis:
    """Reads fewer passages, the best ones, if all of them do not fit under the caps."""
    try:
        return _synthesize(asker, request, parts, Shelf(passages))
    except BudgetExhaustedError as error:
        if len(passages) <= FEWEST_PASSAGES:
            raise
        synthesis = synthesize(asker, request, parts, passages[: max(FEWEST_PASSAGES, len(passages) // 2)])
        if not any(gap.category == "budget_exhausted" for gap in synthesis.gaps):
            detail = f"Only the best passages were read. {error}"
            synthesis.gaps.append(Gap(topic=request.question or "", detail=detail, category="budget_exhausted"))
        return synthesis


def _synthesize(asker: Asker, request: Request, parts: Sequence[str], shelf: Shelf) -> Synthesis:
    def faults_of(finding: ProposedFinding) -> list[str]:
        found = [shelf.fault(cited.passage, cited.quote) for cited in finding.quotes]
        return list(filter(None, found)) if found else [f"This has no quote: {finding.statement}"]

    def sound(reply: Proposal) -> list[ProposedFinding]:
        return [finding for finding in reply.findings[:limit] if not faults_of(finding)]

    def locator(name: str) -> str | None:
        return shelf.passages[name].work.locator if name in shelf.passages else None

    limit, numbered = request.limits.findings, dict(enumerate(parts or [request.question or ""], 1))
    brief = {"question": request.question, "context": request.context, "parts": numbered}
    prompt = f"{as_data(shelf.by_source())}\n\nGive at most {limit} findings on this:\n{as_data(brief)}"
    reply = asker.ask_with_correction(
        lambda text: asker.ask("synthesize", "synthesize", text, Proposal, THINKING_TOKENS + limit * TOKENS_A_FINDING),
        prompt,
        faults=lambda reply, _: [fault for finding in reply.findings for fault in faults_of(finding)],
        is_usable=lambda reply: bool(sound(reply)),
    )

    gaps = [Gap(topic=numbered.get(g.part, numbered[1]), detail=g.detail, category=g.category) for g in reply.gaps]
    accounted_for = {finding.part for finding in sound(reply)} | {gap.part for gap in reply.gaps}
    if len(numbered) > 1:
        missed = (part for number, part in numbered.items() if number not in accounted_for)
        gaps += [
            Gap(topic=part, detail=f"Nothing answers this part: {part}", category="source_not_found") for part in missed
        ]
    return Synthesis(
        drafts=[
            # A finding with no quote points nowhere, and is refused like one whose quote was made up.
            Draft(
                statement=finding.statement,
                pointers=[shelf.pointer(c.passage, c.quote) for c in finding.quotes] or [shelf.pointer("", "")],
            )
            for finding in reply.findings
        ],
        relevance=_FIT[reply.answered],
        gaps=gaps,
        discovery_events=[
            DiscoveryEvent(**event.model_dump(), source_locator=locator(event.passage))
            for event in reply.discovery_events
        ],
        open_questions=[
            OpenQuestion(**each.model_dump(), source_locator=locator(each.passage)) for each in reply.open_questions
        ],
    )


def write(asker: Asker, question: str, findings: Sequence[Finding]) -> list[Sentence]:
    named = {f"f{number}": finding for number, finding in enumerate(findings, 1)}
    shown = [{"id": name, "finding": finding.content, "verdict": finding.verdict} for name, finding in named.items()]
    prompt = as_data({"question": question, "findings": shown})
    room = THINKING_TOKENS + len(findings) * TOKENS_A_SENTENCE
    return [
        Sentence(text=each.text, finding_ids=[named[name].id if name in named else name for name in each.findings])
        for each in asker.ask("publish", "publish", prompt, Prose, room).sentences
    ]
