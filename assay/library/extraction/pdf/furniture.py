"""Drops running heads, running feet and page numbers."""

import re
from collections import defaultdict

from assay.library.extraction.pdf.layout import Body, Row
from assay.library.extraction.pdf.pages import Page

_MARGIN_SHARE = 0.11  # These two are shares of the page's height
_EDGE_SHARE = 0.2
_EDGE_ROWS = 3
_PAGE_NUMBER = re.compile(r"[-–—\s]*(?:page )?(?:\d{1,4}|[ivx]{1,5})(?: ?(?:of|/) ?\d{1,4})?[-–—\s]*", re.IGNORECASE)
_OUTER_NUMBER = re.compile(r"^\d+\b|\b\d+(?: ?(?:of|/) ?\d+)?$")


def drop_furniture(pages: list[Page], body: Body) -> None:
    edges = [row for page in pages for row in _edge_rows(page, body)]
    pages_with: dict[tuple[str, int], set[int]] = defaultdict(set)
    for row in edges:
        for drift in (-2, -1, 0, 1, 2):
            pages_with[_wording(row), round(row.baseline) + drift].add(row.page)
    enough = 2 if len(pages) <= 5 else 3
    dropped = {
        id(row)
        for row in edges
        if _PAGE_NUMBER.fullmatch(row.text) or len(pages_with[_wording(row), round(row.baseline)]) >= enough
    }
    for page in pages:
        page.rows = [row for row in page.rows if id(row) not in dropped]


def _wording(row: Row) -> str:
    return _OUTER_NUMBER.sub("", row.text).strip()


def _edge_rows(page: Page, body: Body) -> list[Row]:
    """The outermost rows, where a gap sets them apart from the rest of the page."""
    rows = sorted(page.rows, key=lambda row: row.baseline)
    top = [row for row in _set_apart(rows, body) if row.baseline < _head_share(row, body) * page.height]
    bottom = [row for row in _set_apart(rows[::-1], body) if row.baseline > (1 - _EDGE_SHARE) * page.height]
    return top + bottom


def _head_share(row: Row, body: Body) -> float:
    """Below the margin, a row that repeats may be content, unless it is small or carries a page number."""
    is_minor = row.size < body.size or row.cells[0].text.isdigit() or row.cells[-1].text.isdigit()
    return _EDGE_SHARE if is_minor else _MARGIN_SHARE


def _set_apart(rows: list[Row], body: Body) -> list[Row]:
    count = 0
    for index, row in enumerate(rows[:_EDGE_ROWS], start=1):
        if index == len(rows) or abs(rows[index].baseline - row.baseline) > 1.7 * body.size:
            count = index
    return rows[:count]
