"""Cuts a snapshot into passages: whole sentences or table rows, from one section and one page."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from assay.inference.models import Embedder
from assay.schemas.snapshots import Snapshot, Span
from assay.schemas.sources import BlockKind, Passage
from assay.text.abbreviations import other_forms
from assay.text.rhetoric import without_citations
from assay.text.sentences import pieces, sentence_ranges

TARGET_TOKENS = 130
MAX_TOKENS = 190
# The share of the embedder's input that is kept for the title, section and table header.
CONTEXT_SHARE = 0.25
EVIDENCE_KINDS: tuple[BlockKind, ...] = ("text", "caption", "table")

_PROSE = re.compile(r"[^\W_]*[^\W\d_]{2}[^\W_]*|(?<!\S)[^\W\d_]\d+\b")


class _Unit(NamedTuple):
    span: Span
    start: int
    end: int
    tokens: int


def cut(snapshot: Snapshot, embedder: Embedder) -> list[Passage]:
    limit = min(MAX_TOKENS, int(embedder.capacity * (1 - CONTEXT_SHARE)))
    return [
        _passage(snapshot, group)
        for spans in _stretches(snapshot)
        for _, units in groupby(_units(snapshot, spans, embedder, limit), lambda unit: unit.span.page_at(unit.start))
        for group in _pack(list(units), limit)
    ]


def text_to_embed(passage: Passage, embedder: Embedder) -> str:
    """The passage after as much of its context as leaves room for all of it."""
    context, text = passage.in_context.removesuffix(passage.text), passage.text
    if passage.page is not None:
        # A third of a typeset paper's tokens are citations, flattened maths, numbers and marks. They cost time and
        # say little to an embedder; keyword search and the reranker still see them.
        context, text = (" ".join(_PROSE.findall(without_citations(part))) for part in (context, text))
    return f"{embedder.clip(context, embedder.capacity - embedder.count_tokens(text))}\n{text}"


def keywords(passage: Passage, snapshot: Snapshot) -> str:
    outer_headings = [snapshot.text_of(span) for span in snapshot.headings_at(passage.start)[:-1]]
    return "\n".join([passage.in_context, *outer_headings, *other_forms(passage.text, snapshot.abbreviations)])


def header_end(snapshot: Snapshot, table: Span) -> int:
    lines = snapshot.text_of(table).split("\n")
    return table.start + len("\n".join(lines[: table.header_lines]))


def _stretches(snapshot: Snapshot) -> Iterator[list[Span]]:
    """Neighbouring paragraphs together; each table and caption alone."""
    for kind, spans in groupby(snapshot.layout, lambda span: span.kind):
        if kind == "text":
            yield list(spans)
        elif kind in EVIDENCE_KINDS:
            yield from ([span] for span in spans)


def _units(snapshot: Snapshot, spans: list[Span], embedder: Embedder, limit: int) -> Iterator[_Unit]:
    def fits(text: str) -> bool:
        return embedder.count_tokens(text) <= limit

    for span in spans:
        text = snapshot.text_of(span)
        for sentence in sentence_ranges(text):
            for start, end in pieces(text, *sentence, fits):
                yield _Unit(span, span.start + start, span.start + end, embedder.count_tokens(text[start:end]))


def _pack(units: list[_Unit], limit: int) -> Iterator[list[_Unit]]:
    """Groups of about equal size, which end with a paragraph where one ends near that size."""
    total = sum(unit.tokens for unit in units)
    target = total / max(1, round(total / min(TARGET_TOKENS, limit)))
    group: list[_Unit] = []
    size = 0
    for unit in units:
        new_paragraph = bool(group) and unit.span is not group[-1].span
        full = size + unit.tokens / 2 > target or (new_paragraph and size > target / 2)
        if group and (size + unit.tokens > limit or (full and size + total > limit)):
            yield group
            group, size = [], 0
        group.append(unit)
        size += unit.tokens
        total -= unit.tokens
    yield group


def _passage(snapshot: Snapshot, units: list[_Unit]) -> Passage:
    span, start = units[0].span, units[0].start
    header = snapshot.text[span.start : min(start, header_end(snapshot, span))] if span.kind == "table" else ""
    return Passage(
        snapshot_id=snapshot.id,
        work=snapshot.work,
        kind=span.kind,
        section=snapshot.section_at(start),
        page=span.page_at(start),
        start=start,
        text=snapshot.text[start : units[-1].end],
        header=header.strip(),
    )
