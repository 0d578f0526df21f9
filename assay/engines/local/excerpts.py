"""A passage's sentences and table rows, each with the wording that a model should read."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from textwrap import shorten

from assay.engines.base import Label, Pointer
from assay.library.library import Library
from assay.library.passages import header_end
from assay.library.quotes import quotable_ranges, quote_at
from assay.schemas.findings import Stance
from assay.schemas.snapshots import Snapshot
from assay.schemas.sources import Passage, Quote, Work, surname
from assay.text import rhetoric
from assay.text.abbreviations import in_terms_of
from assay.text.sentences import sentences
from assay.text.words import american, content_words, names, stem, stems, words

CELL_SEPARATOR = " | "
MIN_WORDS = 3
MAX_CAPTION_CHARS = 160
MIN_MENTIONS = 10

_WE = re.compile(r"\b[Ww]e\b(?![’'])|(?:^|(?<=, ))I(?= [a-z])")
_TABLE_NUMBER = re.compile(r"^Table \w+[.:] ", re.IGNORECASE)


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

    def label(self, stance: Stance, strength: float) -> Label:
        return Label(**dict(self.pointer), stance=stance, strength=round(strength, 3))

    def wording(self, query: str) -> str:
        """Whole by itself, and with abbreviations as the query has them."""
        if self.is_row:
            text = row_in_words(self.quote)
        elif rhetoric.leans_back(self.text) and self.quote.setup:
            text = f"{self.quote.setup} {self.text}"
        else:
            text = self.text
        return in_terms_of(query, text, self.snapshot.abbreviations)

    def premise(self, claim: str) -> str:
        """With who "we" are and what the work is about, which an entailment model will not assume."""
        text = _with_authors_for_we(self.wording(claim), self.passage.work)
        implied = self.implied_names(claim, text)
        return f"In {' '.join(implied)}, {text}" if implied else text

    def implied_names(self, query: str, text: str) -> list[str]:
        """The query's names that the work is about, and that the text leaves unsaid."""
        unsaid = (recurring_names(self.snapshot.text) | stems(self.passage.work.title)) - stems(text)
        opening = [word for word in content_words(query)[:1] if stem(word) in recurring_names(self.snapshot.text)]
        return [word for word in dict.fromkeys([*opening, *names(query)]) if len(word) > 1 and stem(word) in unsaid]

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


def whole_premise(library: Library, passage: Passage, claim: str) -> str:
    """For an entailment model to read in one piece."""
    return _with_authors_for_we(library.worded_for(claim, passage), passage.work)


def is_row(snapshot: Snapshot, offset: int) -> bool:
    span = snapshot.span_at(offset)
    return span.kind == "table" and offset >= header_end(snapshot, span)


def row_in_words(row: Quote) -> str:
    """Such as "Rainfall by city. Oslo: June 65, July 81.", where the header lines up with the row."""
    lines = (row.setup or "").splitlines()
    caption = _TABLE_NUMBER.sub("", " ".join(line for line in lines if "|" not in line))
    name, *cells = _cells(row.quote)
    headers = [_cells(line) for line in lines if "|" in line]
    if aligned := [header[-len(cells) :] for header in headers if cells and 0 <= len(header) - len(cells) <= 1]:
        cells = [" ".join(filter(None, column)) for column in zip(*aligned, cells, strict=True) if column[-1]]
    opening = shorten((sentences(caption) or [""])[0], MAX_CAPTION_CHARS, placeholder=".")
    return f"{opening} {name}: {', '.join(filter(None, cells))}.".strip()


def rare_words(query: str, excerpts: Sequence[Excerpt]) -> list[float]:
    """The share of the query that each has, by rarity among them. Words that all share only name the work."""
    asked = stems(query)
    matched = [asked & stems(excerpt.wording(query)) for excerpt in excerpts]
    counts = Counter(term for terms in matched for term in terms)
    rarity = {term: math.log((len(excerpts) + 1) / count) for term, count in counts.items()}
    return [sum(rarity[term] for term in terms) / (sum(rarity.values()) or 1) for terms in matched]


@lru_cache(maxsize=64)
def recurring_names(text: str) -> set[str]:
    """What a work is about throughout, so that a sentence may call it "our model" or "these methods"."""
    counts = Counter(re.findall(r"(?<=[a-z,] )[A-Z]\w+", text))
    return {stem(name) for name, count in counts.items() if count >= MIN_MENTIONS}


def identity(snapshot: Snapshot) -> set[str]:
    """The words by which a claim would name the work."""
    return stems(" ".join([snapshot.work.title, *map(surname, snapshot.work.authors)]))


def folded_text(snapshot: Snapshot) -> str:
    return _casefolded(snapshot.work.title, *snapshot.work.authors, snapshot.text)


@lru_cache(maxsize=64)
def _casefolded(*parts: str) -> str:
    return american(" ".join(parts).casefold())


def _with_authors_for_we(text: str, work: Work) -> str:
    return _WE.sub(lambda _: work.names or "we", text)


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.split("|")]


def _is_header(excerpt: Excerpt) -> bool:
    return excerpt.passage.kind == "table" and not excerpt.is_row and CELL_SEPARATOR in excerpt.text
