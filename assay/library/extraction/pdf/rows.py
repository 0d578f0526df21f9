"""Joins spans into rows of text, minding raised and lowered type."""

import re
from collections import Counter
from itertools import groupby

from assay.library.extraction.pdf.layout import Cell, Row, Span, Style
from assay.library.extraction.pdf.spelling import mend_glyphs

# Multiples of the type size
TIGHT_CELL_GAP = 0.45  # In a known table, where spaces are not stretched to justify the line
_CELL_GAP = 0.75
_WORD_GAP = 0.17
_SCRIPT_SIZE = 0.87
_SCRIPT_SHIFT = 0.09

_NOTE_MARK = re.compile(r"[\d*∗†‡§¶⋆]{1,3}(?: ?[,–-] ?[\d*∗†‡§¶]{1,3})*+,?")
_TAKES_NOTE = re.compile(r"(?:[^\W\d_]{3}\)?|[.,;:!?”’\"%])$")
_TAKES_POWER = re.compile(r"\b(?:sinh?|cosh?|tanh?|log|mol|sec|[kMGT]eV|[kM]pc|arcsec|arcmin|deg)$")
_UNMARKED_SCRIPT = re.compile(r"[′″'*∗†‡§¶◦°®™]+|st|nd|rd|th")


def build_rows(lines: list[list[Span]], page: int) -> list[Row]:
    """Follows the order of drawing, which keeps columns apart where their baselines happen to agree."""
    groups: list[list[Span]] = []
    anchor = None
    for spans in lines:
        main = max(spans, key=_prominence)
        if anchor and _continues(groups[-1], anchor, spans[0], main):
            groups[-1] += spans
            anchor = max(anchor, main, key=_prominence)
        else:
            groups.append(spans)
            anchor = main
    return [row for spans in groups if (row := make_row(spans, page))]


def make_row(spans: list[Span], page: int, cell_gap: float = _CELL_GAP) -> Row | None:
    if not spans:
        return None
    style = _main_style(spans)
    baseline = max((span for span in spans if span.style == style), key=_prominence).baseline
    cells = [
        Cell(text, min(span.left for span in group), max(span.right for span in group))
        for group in _cell_spans(spans, style.size, cell_gap)
        if (text := mend_glyphs(_cell_text(group, style.size, baseline)))
    ]
    return Row(spans, cells, " ".join(cell.text for cell in cells), page, baseline, style) if cells else None


def script_of(span: Span, size: float, baseline: float) -> int:
    """1 for raised type, -1 for lowered type, and 0 for type on the line."""
    shift = baseline - span.baseline
    if span.style.size > _SCRIPT_SIZE * size or abs(shift) < _SCRIPT_SHIFT * size:
        return 0
    return 1 if shift > 0 else -1


def _prominence(span: Span) -> float:
    return min(len(span.text), 6) * span.style.size**2


def _continues(spans: list[Span], anchor: Span, first: Span, main: Span) -> bool:
    size = max(anchor.style.size, main.style.size)
    # A root or a big operator hangs from a baseline of its own.
    is_symbol = min(len(main.text.strip()), len(anchor.text.strip())) == 1 and abs(first.left - spans[-1].right) < size
    reach = 0.95 if is_symbol else 0.6
    return abs(main.baseline - anchor.baseline) < reach * size and first.left > spans[-1].left - 3 * size


def _main_style(spans: list[Span]) -> Style:
    if len(spans) == 1:
        return spans[0].style
    weights: Counter[Style] = Counter()
    # A drop capital is large, but it does not make the rest of its line a superscript.
    largest = max(spans, key=lambda span: span.style.size * (len(span.text) > 1))
    for span in spans:
        if not script_of(span, largest.style.size, largest.baseline) or len(span.text) > 20:
            weights[span.style] += len(span.text) + 3 * sum(map(str.isalpha, span.text[:40]))
    style = max(weights, key=lambda style: weights[style] * style.size)
    if all(span.text.isupper() for span in spans if span.style == style):
        # Small capitals are often faked with a smaller size.
        return max(other for other in weights if other.font == style.font and other.size < 1.4 * style.size)
    return style


def _cell_spans(spans: list[Span], size: float, cell_gap: float) -> list[list[Span]]:
    cells: list[list[Span]] = []
    edge = float("-inf")
    for span in spans:
        if span.left - edge > cell_gap * size:
            cells.append([])
        elif span.left - edge > _WORD_GAP * size:
            span = Span(f" {span.text}", span.left, span.right, span.baseline, span.style)
        cells[-1].append(span)
        edge = max(edge, span.right)
    return cells


def _cell_text(spans: list[Span], size: float, baseline: float) -> str:
    text = ""
    for script, group in groupby(spans, key=lambda span: script_of(span, size, baseline)):
        piece = "".join(span.text for span in group)
        if script > 0:
            piece = _raised(piece, text)
        elif script < 0 and text[-1:].isalnum() and (text[-1].isdigit() or (piece[:3].isalpha() and len(piece) > 2)):
            piece = f"_{piece}"
        text += piece
    return text


def _raised(piece: str, before: str) -> str:
    mark = piece.strip()
    if _NOTE_MARK.fullmatch(mark) and _TAKES_NOTE.search(before[-5:]) and not _TAKES_POWER.search(before[-8:]):
        return " " if piece.endswith(" ") or before[-1] in ".,;:" else ""
    if _UNMARKED_SCRIPT.fullmatch(mark):
        return piece
    return piece.replace(mark, f"^({mark})" if " " in mark else f"^{mark}", 1)
