"""Makes quotes. Every quote that Assay shows is a slice of a snapshot, cut here."""

from collections.abc import Sequence

from assay.inference.models import Entailment
from assay.library.passages import header_end
from assay.schemas.snapshots import Snapshot
from assay.schemas.sources import MAX_QUOTE_CHARS, Passage, Quote
from assay.text.figures import figures_missing_from
from assay.text.matching import locate
from assay.text.sentences import Range, pieces, sentence_ranges

# Chosen on WiCE: see `benchmarks/wice.py`.
MIN_SUPPORT = 0.7


def quotable_ranges(passage: Passage) -> list[Range]:
    """The passage's sentences and table rows, as offsets in its snapshot. Overlong ones come in parts."""
    return [
        (passage.start + start, passage.start + end)
        for sentence in sentence_ranges(passage.text)
        for start, end in pieces(passage.text, *sentence, lambda text: len(text) <= MAX_QUOTE_CHARS)
    ]


def checked_quote(snapshot: Snapshot, passage: Passage, proposed: str) -> Quote | None:
    """The stored text that an engine's quote stands for, if the passage has it."""
    found = locate(proposed, passage.text)
    if found is None or found[1] - found[0] > MAX_QUOTE_CHARS:
        return None
    return quote_at(snapshot, passage.start + found[0], passage.start + found[1])


def quote_at(snapshot: Snapshot, start: int, end: int) -> Quote:
    span = snapshot.span_at(start)
    if span.kind == "table":
        before = snapshot.text[span.start : min(start, header_end(snapshot, span))].strip() or None
        after = None
    else:
        paragraph = [(span.start + a, span.start + b) for a, b in sentence_ranges(snapshot.text_of(span))]
        before = next((snapshot.text[a:b] for a, b in reversed(paragraph) if b <= start), None)
        after = next((snapshot.text[a:b] for a, b in paragraph if a >= end), None)
    return Quote(
        source_id=snapshot.work.source_id,
        quote=snapshot.text[start:end],
        page=span.page_at(start),
        section=snapshot.section_at(start),
        snapshot_id=snapshot.id,
        content_hash=snapshot.content_hash,
        start=start,
        work=snapshot.work,
        setup=before,
        next_sentence=after,
    )


def quotes_support(entailment: Entailment, quotes: Sequence[Quote], statement: str) -> bool:
    """Whether the quotes bear the statement out. One that only attributes its quote needs no model."""
    if statement == quotes[0].attributed:
        return True
    premise = " ".join(f"{quote.work.byline}: {quote.setup or ''} {quote.quote}" for quote in quotes)
    return support(entailment, premise, statement) >= MIN_SUPPORT


def support(entailment: Entailment, quoted: str, statement: str) -> float:
    """The probability of entailment; none if the statement has a figure that the quoted text lacks."""
    return 0.0 if figures_missing_from(statement, quoted) else entailment.judge([(quoted, statement)])[0].entailment
