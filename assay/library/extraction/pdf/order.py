"""Puts a page's rows in reading order.

Most programs draw text in the order that it is read, so that order is trusted unless the geometry contradicts it.
"""

import re
from itertools import groupby

from assay.library.extraction.pdf.floats import TABLE_CAPTION
from assay.library.extraction.pdf.layout import Paragraph, Row, overlap
from assay.library.extraction.pdf.pages import Page
from assay.library.extraction.pdf.rows import make_row

_MAX_RUNS = 150  # More are the labels of a plot, which have no order
_WORD = re.compile(r"[^\W\d_]{2,}")


def reading_order(page: Page) -> list[Row]:
    rows = _untangle_columns(_drop_line_numbers(page.rows), page.width)
    runs = _runs(rows)
    if len(runs) > _MAX_RUNS:
        return rows
    ordered: list[Paragraph] = []
    for run in runs:
        earliest = next((index + 1 for index in reversed(range(len(ordered))) if _precedes(ordered[index], run)), 0)
        later = (index for index in range(earliest, len(ordered)) if _precedes(run, ordered[index]))
        ordered.insert(next(later, len(ordered)), run)
    return [row for run in ordered for row in run.rows]


def _drop_line_numbers(rows: list[Row]) -> list[Row]:
    """Manuscripts for review number every line, in a margin that nothing else uses."""
    numbered = [row for row in rows if row.cells[0].text.isdigit()]
    margin = min((cell.left for row in rows for cell in row.cells if not cell.text.isdigit()), default=0)
    numbers = [
        int(row.cells[0].text) for row in numbered if row.cells[0].right < margin and row.cells[0].text.isascii()
    ]
    if len(numbers) < 15 or max(numbers) - min(numbers) != len(numbers) - 1:
        return rows
    trimmed = (make_row([span for span in row.spans if span.right > margin], row.page) for row in rows)
    return list(filter(None, trimmed))


def _untangle_columns(rows: list[Row], width: float) -> list[Row]:
    """Separates two columns of prose that were drawn line by line across the page."""
    starts = [row.cells[1].left for row in rows if len(row.cells) == 2 and 0.45 < row.cells[1].left / width < 0.62]
    if len(starts) < 2:
        return rows
    gutter = sorted(starts)[len(starts) // 4] - 1
    untangled: list[Row] = []
    for clear, group in groupby(rows, key=lambda row: not any(cell.left < gutter < cell.right for cell in row.cells)):
        band = list(group)
        if not clear or not _is_two_columns(band, gutter, untangled[-3:]):
            untangled += band
            continue
        for on_left in (True, False):
            halves = ([span for span in row.spans if (span.left < gutter) == on_left] for row in band)
            untangled += filter(None, (make_row(spans, band[0].page) for spans in halves))
    return untangled


def _is_two_columns(band: list[Row], gutter: float, above: list[Row]) -> bool:
    """Unlike a table's cells, the lines of a column often begin in the middle of a sentence."""
    pairs = [row for row in band if row.left < gutter < row.right]
    if len(pairs) < max(2, len(band) / 3) or sum(len(row.cells) for row in pairs) > 2.3 * len(pairs):
        return False
    if len(pairs) < 12 and any(TABLE_CAPTION.match(row.text) for row in above + band):
        return False
    sides = ([row.cells[side].text for row in pairs] for side in (0, -1))
    return all(
        4 * sum(text[0].islower() for text in side) >= len(side) and len(_WORD.findall(" ".join(side))) > len(side)
        for side in sides
    )


def _runs(rows: list[Row]) -> list[Paragraph]:
    """Stretches of rows that were drawn one below the other."""
    runs: list[Paragraph] = []
    for row in rows:
        last = runs[-1].rows[-1] if runs else None
        if last and -row.size < row.baseline - last.baseline < 4 * row.size and _is_beneath(row, runs[-1]):
            runs[-1].rows.append(row)
        else:
            runs.append(Paragraph([row]))
    return runs


def _is_beneath(row: Row, run: Paragraph) -> bool:
    return any(overlap(row, above) > 0 for above in run.rows[-8:])


def _precedes(one: Paragraph, other: Paragraph) -> bool:
    if overlap(one, other) > 0:
        return one.bottom < other.top
    side_by_side = one.top < other.bottom and other.top < one.bottom
    return side_by_side and one.left < other.left
