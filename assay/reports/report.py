"""All that a report shows of a run, read from the store once for every format."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC
from functools import cached_property
from pathlib import PurePath

from assay.errors import AssayError
from assay.reports import timeline, wording
from assay.reports.entries import Entry, Line
from assay.reports.excerpts import Excerpt, excerpt
from assay.reports.privacy import shared_folder, without_folders
from assay.runs.run import Run
from assay.schemas.drafts import DraftBlock, DraftSentence, Manuscript
from assay.schemas.results import Citation, Statement
from assay.schemas.sources import Quote, Work

MarkedBlock = tuple[DraftBlock, list[tuple[DraftSentence, Entry | None]]]

_VERDICTS = {
    "survived": "Every planned search ran, and nothing disconfirmed it. That is not support, which is shown beside it.",
    "weakened": "A source narrows it, or only a source that is not credible contradicts it.",
    "falsified": "A credible source contradicts it.",
    "disputed": "Credible works' own results conflict, so one side's verdict says only that the other disagrees.",
    "inconclusive": "It is too vague to test, or nothing on its subject was found.",
    "untested": "Its searches have not all run.",
}
_ATTRIBUTIONS = {
    "supported": "The cited work says this.",
    "seems supported": "The cited work appears to say this. That is often wrong, so compare the quote.",
    "misquoted": "The cited work says something else on this point.",
    "found elsewhere": "Another work says this, and it was not found in the cited one.",
    "not found": "It was not found in the cited work.",
    "source missing": "The cited work is not in the library, so it was not read.",
    "uncited": "The sentence cites no work.",
}


class Report:
    def __init__(self, run: Run) -> None:
        self._run, self._sources = run, run.store.sources
        result, draft = run.store.runs.result(run.id), run.memos.get("draft", Manuscript)
        if result is None:
            cause = "failed before it had one" if run.summary.error else "is unfinished"
            raise AssayError(f"There is no result to report: the run {cause}. Finish it with `assay resume {run.id}`.")
        folder = shared_folder([s.place.file for block in draft.blocks for s in block.sentences]) if draft else ""
        self.result = without_folders(result, folder)
        self.draft = draft and without_folders(draft, folder)
        self.kind = "draft" if draft else "question" if run.summary.kind == "ask" else "claims"
        self.started = run.summary.created_at.astimezone(UTC)
        if self.draft:
            self.draft.name = PurePath(self.draft.name).name
            self.result.question = self.draft.title or self.draft.name

    @property
    def title(self) -> str:
        many = self.kind == "claims" and len(self.entries) > 1
        return f"{len(self.entries):,} claims, checked" if many else self.result.question

    @cached_property
    def entries(self) -> list[Entry]:
        today = {finding.id: finding for finding in self._run.store.findings.of_run(self._run.id)}
        disputes = {finding_id: dispute for dispute in self.result.disputes for finding_id in dispute.finding_ids}
        return [
            Entry(number, finding, disputes.get(finding.id), today.get(finding.id, finding))
            for number, finding in enumerate(self.result.findings, 1)
        ]

    @cached_property
    def lines(self) -> list[Line]:
        """A question's answer."""
        return [self._line(statement) for statement in self.result.statements] if self.kind == "question" else []

    @property
    def passages(self) -> list[list[Line]]:
        """The answer's lines, with each dispute's headline and sides together and every other line alone."""
        passages: list[list[Line]] = []
        for line in self.lines:
            if line.statement.role in ("one_side", "other_side"):
                passages[-1].append(line)
            else:
                passages.append([line])
        return passages

    @property
    def left_out(self) -> list[Entry]:
        """A question's findings that no sentence of its answer opens."""
        lines = (line for line in self.lines if line.statement.role != "headline")
        shown = {entry.number for line in lines for entry in line.entries}
        return [entry for entry in self.entries if entry.number not in shown]

    @property
    def marked_draft(self) -> Iterator[MarkedBlock]:
        entries = iter(self.entries)
        for block in self.draft.blocks if self.draft else []:
            yield block, [(sentence, next(entries, None) if sentence.claim else None) for sentence in block.sentences]

    @property
    def needing_attention(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.needs_attention]

    @property
    def draft_summary(self) -> str:
        checked, flagged = len(self.entries), len(self.needing_attention)
        if not checked:
            return "No sentence of this draft could be checked."
        sentences = f"{checked:,} checked sentence{'s' * (checked != 1)}"
        return f"{flagged or 'None'} of {sentences} need{'s' * (flagged <= 1)} attention."

    @property
    def verdict_tally(self) -> list[tuple[str, int]]:
        return Counter(entry.short_label for entry in self.entries).most_common()

    @property
    def attribution_tally(self) -> list[tuple[str, int]]:
        return Counter(wording.attribution_label(entry.finding) for entry in self.entries).most_common()

    @property
    def legend(self) -> dict[str, str]:
        """The meaning of each verdict and attribution that the report uses."""
        used = {word for e in self.entries for word in (e.verdict, e.standing, wording.attribution_label(e.finding))}
        return {word: meaning for word, meaning in (_ATTRIBUTIONS | _VERDICTS).items() if word in used}

    @cached_property
    def works(self) -> list[Work]:
        """Each work that the report quotes or that a draft cites, once, in the order of first use."""
        quoted = (quote.work for entry in self.entries for quote in entry.quotes)
        works: dict[str, Work] = {}
        for work in (*self.result.citations, *quoted, *self._cited_in_the_draft()):
            works.setdefault(work.source_id, work)
        return list(works.values())

    def citations_of(self, work: Work) -> list[Citation]:
        """Only an answer shows numbers: a draft may have numbers of its own."""
        return [c for c in self.result.citations if c.source_id == work.source_id and self.kind == "question"]

    @property
    def citation_keys(self) -> dict[str, str]:
        """The user's own, with those that a draft uses first."""
        keys = self._sources.citation_keys(self._run.request.collection)
        used = {each.key for sentence in (self.draft.checkable if self.draft else []) for each in sentence.references}
        return dict(sorted(keys.items(), key=lambda item: item[0] not in used))

    def excerpt(self, quote: Quote) -> Excerpt:
        return excerpt(self._sources, quote)

    @cached_property
    def stages(self) -> list[timeline.Stage]:
        return timeline.stages(self._run.store.runs.events(self._run.id))

    @property
    def cost(self) -> str:
        spent = self.result.cost_metadata
        paid = wording.cost(spent) or f"No paid calls ({spent.model_id})."
        return (
            f"{paid} It took {timeline.duration(spent.wall_time_sec)}." + " A budget ran out." * spent.budget_exhausted
        )

    def _line(self, statement: Statement) -> Line:
        quotes = (quote for entry in self.entries for quote in (*entry.own_quotes, *entry.finding.evidence()))
        cited = [citation for citation in self.result.citations if citation.number in statement.citations]
        whole = (quote for quote in quotes if quote.attributed == statement.text and any(c.shows(quote) for c in cited))
        entries = [entry for entry in self.entries if entry.finding.id in statement.finding_ids]
        return Line(statement, entries, next(whole, None))

    def _cited_in_the_draft(self) -> Iterable[Work]:
        attributions = (entry.finding.assay.attribution for entry in self.entries)
        cited = dict.fromkeys(source_id for each in attributions if each for source_id in each.cited)
        collection = self._run.request.collection
        return (holding.work for source_id in cited for holding in self._sources.holdings(collection, source_id))
