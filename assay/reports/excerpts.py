"""A quote within the stored text around it."""

from dataclasses import dataclass

from assay.library.passages import header_end
from assay.schemas.snapshots import Snapshot
from assay.schemas.sources import Quote
from assay.store.sources import SourceStore

CONTEXT_CHARS = 260


@dataclass(frozen=True)
class Excerpt:
    before: str = ""
    after: str = ""
    is_table: bool = False
    problem: str | None = None


def excerpt(sources: SourceStore, quote: Quote) -> Excerpt:
    if not sources.has(quote.snapshot_id):
        return Excerpt(problem="The stored text was purged, so this quote cannot be shown in place or checked again.")
    snapshot = sources.snapshot(quote.snapshot_id)
    if not snapshot.text.startswith(quote.quote, quote.start):
        return Excerpt(problem="This quote does not match the stored text. Do not rely on it.")
    start, end = quote.start, quote.start + len(quote.quote)
    span = snapshot.span_at(start)
    if span.kind == "table":
        head = min(start, header_end(snapshot, span))
        before = snapshot.text[span.start : head] + _tail(snapshot.text[head:start], "\n")
        return Excerpt(before, _head(snapshot.text[end : span.end], "\n"), is_table=True)
    first, last = _prose_around(snapshot, start, end)
    return Excerpt(_tail(snapshot.text[first:start], " "), _head(snapshot.text[end:last], " "))


def _prose_around(snapshot: Snapshot, start: int, end: int) -> tuple[int, int]:
    """The quote's paragraph, and the next one on a side where the quote reaches its edge."""
    opening, closing = snapshot.span_at(start), snapshot.span_at(end - 1)
    earlier = snapshot.span_at(max(start - 1, 0))
    later = next((span for span in snapshot.layout if span.start > end), closing) if end == closing.end else closing
    return (earlier if earlier.kind == "text" else opening).start, (later if later.kind == "text" else closing).end


def _tail(text: str, gap: str) -> str:
    if len(text) <= CONTEXT_CHARS:
        return text
    return f"{gap}…{gap}{text[-CONTEXT_CHARS:].split(gap, 1)[-1]}".lstrip(" ")


def _head(text: str, gap: str) -> str:
    return text if len(text) <= CONTEXT_CHARS else f"{text[:CONTEXT_CHARS].rsplit(gap, 1)[0]}{gap}…"
