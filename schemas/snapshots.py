"""A source's text as it was read. It never changes, so a quote can always be found again."""

import hashlib
from bisect import bisect_right
from functools import cached_property
from typing import Self

from pydantic import Field

from assay.schemas.base import Record
from assay.schemas.sources import BlockKind, Document, Section, Work

BLOCK_SEPARATOR = "\n\n"


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


class Span(Record):
    """Where a block stands in a snapshot's text."""

    kind: BlockKind
    start: int
    end: int
    page: int | None = None
    level: int = 0
    number: str | None = None
    page_turns: list[tuple[int, int]] = []
    header_lines: int = 0

    def page_at(self, offset: int) -> int | None:
        return next((page for turn, page in reversed(self.page_turns) if self.start + turn <= offset), self.page)


class Snapshot(Record):
    id: str
    work: Work
    text: str
    content_hash: str
    layout: list[Span]
    abbreviations: dict[str, str] = Field({}, description="Those that the text defines, short form to long")

    @classmethod
    def of(cls, document: Document, abbreviations: dict[str, str]) -> Self:
        layout, start = [], 0
        for block in document.blocks:
            layout.append(Span(**block.model_dump(exclude={"text"}), start=start, end=start + len(block.text)))
            start += len(block.text) + len(BLOCK_SEPARATOR)
        text = BLOCK_SEPARATOR.join(block.text for block in document.blocks)
        return cls(
            id=sha256(document.work.model_dump_json() + text)[:20],
            work=document.work,
            text=text,
            content_hash=sha256(text),
            layout=layout,
            abbreviations=abbreviations,
        )

    def text_of(self, span: Span) -> str:
        return self.text[span.start : span.end]

    def span_at(self, offset: int) -> Span:
        return self.layout[bisect_right(self.layout, offset, key=lambda span: span.start) - 1]

    def headings_at(self, offset: int) -> list[Span]:
        """The headings that an offset stands under, outermost first."""
        return self._outline[bisect_right(self._outline, offset, lo=1, key=lambda path: path[-1].start) - 1]

    @cached_property
    def _outline(self) -> list[list[Span]]:
        paths: list[list[Span]] = [[]]
        for heading in (span for span in self.layout if span.kind == "heading"):
            paths.append([*(outer for outer in paths[-1] if outer.level < heading.level), heading])
        return paths

    def section_at(self, offset: int) -> str | None:
        """The nearest heading, after the nearest heading's number: "5.1 Ablations"."""
        path = self.headings_at(offset)
        number = next((f"{span.number} " for span in reversed(path) if span.number), "")
        return number + self.text_of(path[-1]) if path else None

    @property
    def sections(self) -> list[Section]:
        headings = (span for span in self.layout if span.kind == "heading")
        return [Section(title=self.text_of(h), level=h.level, number=h.number, page=h.page) for h in headings]
