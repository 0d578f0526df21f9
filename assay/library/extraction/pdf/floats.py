"""Tells captions, tables and the labels inside figures from the running text around them."""

import re
from collections.abc import Iterable
from itertools import groupby

from assay.library.extraction.pdf.layout import SENTENCE_END, Body, Paragraph, overlap, same_size

_AFTER_NAME = r"\.? ?(?:[A-Z]\.?)?(?:\d+(?:[.-]\d+)*[a-z]?|[IVXL]+)(?: ?[:|—–]|\.(?!\d)|$| (?=[A-Z]))"
_PREFIX = r"(?:Supplementary |Extended Data )?"
TABLE_CAPTION = re.compile(rf"{_PREFIX}(?:Table|TABLE|Tab){_AFTER_NAME}")
CAPTION = re.compile(rf"{_PREFIX}(?:Table|TABLE|Tab|Figure|FIGURE|Fig|FIG){_AFTER_NAME}")
_EQUATION_NUMBER = re.compile(r"\([A-Z]?[\d.]+[a-z]?\)")
_MAX_TABLE_GAP = 3.5  # A multiple of the body's size


def mark_floats(paragraphs: list[Paragraph], body: Body, captions_above: bool) -> list[Paragraph]:
    """The paragraphs of one page, with each table and its caption gathered into one."""
    captions = {index: one for index, one in enumerate(paragraphs) if one.role == "text" and CAPTION.match(one.text)}
    absorbed: set[Paragraph] = set()
    for index, caption in captions.items():
        caption.role = "caption"
        if not TABLE_CAPTION.match(caption.text):
            _mark_labels(reversed(paragraphs[:index]), caption, body)
            continue
        above, below = _tables_around(paragraphs, index, body)
        if parts := (below or above if captions_above else above or below):
            _gather(parts, absorbed).caption = caption
            absorbed.add(caption)
    for is_grid, group in groupby(paragraphs, key=lambda paragraph: paragraph.role == "text" and _is_grid(paragraph)):
        if is_grid and _is_aligned(parts := list(group)):
            _gather(parts, absorbed)
    for paragraph in paragraphs:
        if paragraph.role == "text" and _is_stray(paragraph, body):
            paragraph.role = "label"
    return [paragraph for paragraph in paragraphs if paragraph not in absorbed]


def has_captions_above(pages: list[list[Paragraph]], body: Body) -> bool:
    """The document's habit, which settles whose caption lies between two tables."""
    votes = 0
    for paragraphs in pages:
        for index, paragraph in enumerate(paragraphs):
            if TABLE_CAPTION.match(paragraph.text):
                above, below = _tables_around(paragraphs, index, body)
                votes += bool(below) - bool(above)
    return votes >= 0


def _tables_around(paragraphs: list[Paragraph], index: int, body: Body) -> tuple[list[Paragraph], list[Paragraph]]:
    caption = paragraphs[index]
    above = _table_parts(reversed(paragraphs[:index]), caption, body)
    return above[::-1], _table_parts(paragraphs[index + 1 :], caption, body)


def _table_parts(outwards: Iterable[Paragraph], caption: Paragraph, body: Body) -> list[Paragraph]:
    parts: list[Paragraph] = []
    top, bottom = caption.top, caption.bottom
    for part in outwards:
        if part.role != "text" or CAPTION.match(part.text) or _is_running(part, body):
            break
        gap = max(part.top - bottom, top - part.bottom) / body.size
        # Cells that wrap or span rows are drawn out of step with their row.
        is_cell = part.right - part.left < 0.4 * body.width
        if gap > _MAX_TABLE_GAP * (2 if is_cell or not parts else 1):
            break
        parts.append(part)
        top, bottom = min(top, part.top), max(bottom, part.bottom)
    while parts and not _is_divided(parts[-1], parts) and (parts[-1].size >= body.size or parts[-1].is_prose):
        parts.pop()
    return parts if sum(len(part.rows) for part in parts if _is_divided(part, parts)) >= 2 else []


def _gather(parts: list[Paragraph], absorbed: set[Paragraph]) -> Paragraph:
    parts[0].rows = [row for part in parts for row in part.rows]
    for part in parts:
        part.role = "table"
    absorbed.update(parts[1:])
    return parts[0]


def _mark_labels(upwards: Iterable[Paragraph], caption: Paragraph, body: Body) -> None:
    for paragraph in upwards:
        if paragraph.role != "text" or paragraph.top > caption.bottom or _is_running(paragraph, body):
            return
        if paragraph.style.font == body.style.font and (paragraph.is_prose or SENTENCE_END.search(paragraph.text)):
            return
        paragraph.role = "label"


def _is_running(paragraph: Paragraph, body: Body) -> bool:
    wide = paragraph.right - paragraph.left > 0.85 * body.width
    return same_size(paragraph.size, body.size) and wide and paragraph.is_prose


def _is_divided(part: Paragraph, parts: list[Paragraph]) -> bool:
    """Whether it has cells, or is itself a cell that stands beside another."""
    if any(len(row.cells) > 1 for row in part.rows):
        return True
    return any(other.top < part.bottom and part.top < other.bottom and overlap(part, other) < 0 for other in parts)


def _is_grid(paragraph: Paragraph) -> bool:
    return all(
        row.is_tabular and not _EQUATION_NUMBER.fullmatch(row.cells[-1].text) and "=" not in row.text
        for row in paragraph.rows
    )


def _is_aligned(parts: list[Paragraph]) -> bool:
    rows = [row for part in parts for row in part.rows]
    if len(rows) < 3 or not any(re.search(r"[^\W\d_]{4}", row.text) for row in rows):
        return False
    model = rows[len(rows) // 2].cells
    alike = [row for row in rows if len(row.cells) == len(model)]
    return sum(min(map(overlap, row.cells, model)) > 0 for row in alike) >= max(3, len(rows) / 2)


def _is_stray(paragraph: Paragraph, body: Body) -> bool:
    return paragraph.size < 0.68 * body.size and not paragraph.is_prose and paragraph.style.font != body.style.font
