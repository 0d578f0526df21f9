"""Drops running heads, running feet and page numbers."""

import re
from collections import defaultdict

from assay.library.extraction.pdf.layout import Body, Row
from assay.library.extraction.pdf.pages import Page

_EDGE_SHARE = 0.2
_EDGE_ROWS = 3
_PAGE_NUMBER = re.compile(r"[-–—\s]*(?:page )?(?:\d{1,4}|[ivx]{1,5})(?: ?(?:of|/) ?\d{1,4})?[-–—\s]*", re.IGNORECASE)
_OUTER_NUMBER = re.compile(r"^\d+\b|\b\d+(?: ?(?:of|/) ?\d+)?$")


def drop_furniture(pages: list[Page], body: Body) -> None:
    edges = [row for page in pages for row in _edge_rows(page, body)]
    places: dict[str, list[Row]] = defaultdict(list)
    for row in edges:
        places[_OUTER_NUMBER.sub("", row.text).strip()].append(row)
    enough = 2 if len(pages) <= 5 else 3
    dropped = {id(row) for row in edges if _PAGE_NUMBER.fullmatch(row.text)}
    for rows in places.values():
        for row in rows:
            if len({other.page for other in rows if abs(other.baseline - row.baseline) < 3}) >= enough:
                dropped.add(id(row))
    for page in pages:
        page.rows = [row for row in page.rows if id(row) not in dropped]


def _edge_rows(page: Page, body: Body) -> list[Row]:
    """The outermost rows, where a gap sets them apart from the rest of the page."""
    rows = sorted(page.rows, key=lambda row: row.baseline)
    top = [row for row in _set_apart(rows, body) if row.baseline < 0.11 * page.height or _is_minor(row, page, body)]
    bottom = [row for row in _set_apart(rows[::-1], body) if row.baseline > (1 - _EDGE_SHARE) * page.height]
    return top + bottom


def _is_minor(row: Row, page: Page, body: Body) -> bool:
    """Below the margin, a row that repeats may be content, unless it is small or carries a page number."""
    return row.baseline < _EDGE_SHARE * page.height and (
        row.size < body.size or row.cells[-1].text.isdigit() or row.cells[0].text.isdigit()
    )


def _set_apart(rows: list[Row], body: Body) -> list[Row]:
    count = 0
    for index, row in enumerate(rows[:_EDGE_ROWS], start=1):
        if index == len(rows) or abs(rows[index].baseline - row.baseline) > 1.7 * body.size:
            count = index
    return rows[:count]
