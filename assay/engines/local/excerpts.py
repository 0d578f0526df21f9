"""A passage's sentences and table rows, each with the wording that a model should read."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from assay.engines.base import Pointer
from assay.library.library import Library
from assay.library.passages import header_end
from assay.library.quotes import quotable_ranges, quote_at
from assay.schemas.snapshots import Snapshot
from assay.schemas.sources import Passage, Quote
from assay.text import rhetoric
from assay.text.abbreviations import in_terms_of
from assay.text.words import words

CELL_SEPARATOR = " | "
MIN_WORDS = 3
MAX_CAPTION_CHARS = 160


@dataclass(eq=False)
class Excerpt:
    snapshot: Snapshot
    passage: Passage
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.snapshot.text[self.start : self.end]

    @property
    def pointer(self) -> Pointer:
        return Pointer(passage_key=self.passage.key, quote=self.text)

    @cached_property
    def quote(self) -> Quote:
        return quote_at(self.snapshot, self.start, self.end)

    @property
    def is_row(self) -> bool:
        return is_row(self.snapshot, self.start)

    @property
    def is_hearsay(self) -> bool:
        return rhetoric.reports_others(self.text, self.quote.setup)

    def wording(self, query: str) -> str:
        """Whole by itself, and with abbreviations as the query has them."""
        if self.is_row:
            text = row_in_words(self.quote)
        elif rhetoric.leans_back(self.text) and self.quote.setup:
            text = f"{self.quote.setup} {self.text}"
        else:
            text = self.text
        return in_terms_of(query, text, self.snapshot.abbreviations)

    def in_context(self, query: str) -> str:
        before = "" if self.is_row else (self.quote.setup or "")[-MAX_CAPTION_CHARS * 2 :]
        text = f"{self.passage.work.title}. {before} {row_in_words(self.quote) if self.is_row else self.text}"
        return in_terms_of(query, text, self.snapshot.abbreviations)

    def titled(self, query: str) -> str:
        return f"{self.passage.work.title}: {self.wording(query)}"


@dataclass
class Scored:
    excerpt: Excerpt
    relevance: float
    score: float


def near_the_best(scored: Sequence[Scored], margin: float) -> list[Scored]:
    ranked = sorted(scored, key=lambda each: -each.score)
    return [each for each in ranked if each.score >= ranked[0].score - margin]


def excerpts_in(library: Library, passages: Sequence[Passage]) -> list[Excerpt]:
    """The works' own statements: what a work only reports of others counts for neither side."""
    found = (
        Excerpt(library.sources.snapshot(passage.snapshot_id), passage, *bounds)
        for passage in passages
        for bounds in quotable_ranges(passage)
    )
    return [
        excerpt
        for excerpt in found
        if len(words(excerpt.text)) >= MIN_WORDS and not (_is_header(excerpt) or excerpt.is_hearsay)
    ]


def is_row(snapshot: Snapshot, offset: int) -> bool:
    span = snapshot.span_at(offset)
    return span.kind == "table" and offset >= header_end(snapshot, span)


def row_in_words(row: Quote) -> str:
    """Such as "Rainfall by city. Oslo: June 65, July 81.", where the header lines up with the row."""
    lines = (row.setup or "").splitlines()
    caption = " ".join(line for line in lines if CELL_SEPARATOR not in line)[:MAX_CAPTION_CHARS]
    name, *cells = row.quote.split(CELL_SEPARATOR)
    headers = [line.split(CELL_SEPARATOR) for line in lines if CELL_SEPARATOR in line]
    if aligned := [header[-len(cells) :] for header in headers if cells and 0 <= len(header) - len(cells) <= 1]:
        cells = [" ".join(filter(None, column)) for column in zip(*aligned, cells, strict=True)]
    return f"{caption} {name}: {', '.join(cells)}.".strip()


def _is_header(excerpt: Excerpt) -> bool:
    return excerpt.passage.kind == "table" and not excerpt.is_row and CELL_SEPARATOR in excerpt.text
